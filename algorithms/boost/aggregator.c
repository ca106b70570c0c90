/*
 * The aggregator's half: it puts one question after another, until each member has answered or is
 * lost. Those that are behind get the same question again, with the trees that they lack.
 */
#include "algorithms/boost/question.h"

typedef enum standing {
    SILENT = 0,
    BEHIND,
    ANSWERED,
} standing;

typedef struct forester {
    fm_nursery nursery; /* first, for fm_histogram_summing */
    fm_aggregator_context context;
    fm_scored_rows test;

    fm_buffer standings; /* of uint8_t, by the place of a member */
    fm_buffer question;
    fm_buffer task;
    fm_buffer behind; /* of fm_member */
    fm_version known; /* what those to be asked are taken to have */
    bool is_asking_again;
} forester;

static void destroy(void *self)
{
    forester *f = self;
    if (!f)
        return;

    fm_nursery_cleanup(&f->nursery);
    fm_scored_rows_cleanup(&f->test);
    fm_buffer_cleanup(&f->standings);
    fm_buffer_cleanup(&f->question);
    fm_buffer_cleanup(&f->task);
    fm_buffer_cleanup(&f->behind);
    fm_free(f);
}

FM_DEFINE_CLEANUP(forester, destroy)

static fm_bytes grove_of(const forester *f)
{
    return fm_state_read(f->context.state, FM_STATE_MODEL);
}

static fm_status create(void **out, fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(forester) *f = NULL;
    FM_TRY(FM_NEW(f, 1, error));
    f->nursery = (fm_nursery){context.setup, .pool = context.pool};
    f->context = context;

    if (grove_of(f).size == 0)
        FM_TRY(fm_buffer_zero(fm_state_edit(context.state, FM_STATE_MODEL), sizeof(fm_grove_head),
                              error));
    FM_TRY(fm_grove_copy_assign(&f->nursery.draft, grove_of(f), error));

    const fm_grove *grove = &f->nursery.draft.grove;
    const fm_grove_head head = fm_boost_head(context.setup);
    if (grove->columns > 0 && (grove->columns != head.columns || grove->outputs != head.outputs))
        return FM_REFUSE(error, "the run's checkpoint is damaged");

    *out = FM_MOVE(f);
    return FM_OK;
}

/* The last round may have been cut short anywhere. */
static fm_status begin_round(forester *f, const fm_round *round, fm_error *error)
{
    fm_nursery *n = &f->nursery;
    n->report = round->report;
    FM_TRY(fm_buffer_assign(
        &n->members, (fm_bytes){round->members, round->member_count * sizeof(fm_member)}, error));
    if (fm_nursery_rows(n) > FM_MOST_BOOSTED_ROWS)
        return FM_FAIL(
            error, "round %zu: its nodes have %s, and trees take up to %s; lower nodes_per_round",
            round->number, fm_text_amount(fm_nursery_rows(n), "row").text,
            fm_text_count(FM_MOST_BOOSTED_ROWS).text);

    FM_TRY(fm_grove_copy_assign(&n->draft, grove_of(f), error));
    f->is_asking_again = false;

    fm_buffer_clear(&n->features);
    for (size_t i = 0; i < FM_SKETCHED_COLUMNS; i++)
        fm_sketch_cleanup(&n->sketches[i]);

    /* Bins from no rows would make every later tree a stump. */
    const bool has_bins = n->draft.grove.columns > 0;
    n->next = has_bins ? &fm_question_peaks : fm_nursery_rows(n) > 0 ? &fm_question_sketch : NULL;
    return FM_OK;
}

static fm_cost cost(const void *self, fm_member member)
{
    const fm_nursery *n = &((const forester *)self)->nursery;
    return n->next->cost(n, member.rows);
}

static fm_status pose(forester *f, fm_error *error)
{
    fm_nursery *n = &f->nursery;
    n->answers = 0;
    fm_buffer_clear(&f->question);
    FM_TRY(fm_buffer_zero(&f->standings, fm_nursery_members(n), error));
    if (n->next->ask)
        FM_TRY(n->next->ask(&f->question, n, error));
    return fm_buffer_check(&f->question, error);
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    forester *f = self;
    fm_nursery *n = &f->nursery;
    if (round->exchanges == 0)
        FM_TRY(begin_round(f, round, error));
    if (!n->next)
        return FM_OK;
    if (!f->is_asking_again)
        FM_TRY(pose(f, error));

    fm_buffer_clear(&f->task);
    fm_put_news(&f->task, &n->draft, f->known);
    fm_buffer_append(&f->task, f->question.data, f->question.size);
    f->known = n->draft.version;

    const fm_buffer *members = f->is_asking_again ? &f->behind : &n->members;
    *exchange = (fm_exchange){n->next->task,
                              members->data,
                              members->size / sizeof(fm_member),
                              fm_buffer_bytes(&f->task),
                              .counted = n->answers,
                              .cost = cost};
    return fm_buffer_check(&f->task, error);
}

static standing hear_behind(forester *f, fm_rejection *rejection, fm_reader *reader)
{
    fm_version version;
    FM_GET(reader, version);
    if (reader->failed || f->is_asking_again) {
        fm_reject(rejection, "", "misshapen: it does not take the trees that it is sent");
        return SILENT;
    }

    if (!fm_grove_copy_has(&f->nursery.draft, version))
        version = (fm_version){0};
    f->known = version.size < f->known.size ? version : f->known;
    return BEHIND;
}

static standing hear(forester *f, fm_rejection *rejection, fm_answer answer)
{
    fm_nursery *n = &f->nursery;
    const fm_boost_question *question = n->next;
    if (answer.is_summed)
        return ANSWERED;

    fm_reader reader = {.rest = answer.payload};
    if (fm_get_u8(&reader) != FM_UP_TO_DATE)
        return hear_behind(f, rejection, &reader);

    fm_reader checked = reader;
    if (question->check)
        question->check(n, &checked);
    if (checked.failed || checked.rest.size > 0) {
        fm_reject(rejection, "", "misshapen: it is no answer to the question");
        return SILENT;
    }

    /* Nodes with the same rows give the same answer. */
    const bool is_copy =
        n->answers > 0 && fm_boost_needs_all_rows(n->setup->experiment) && !question->is_dealt_out;
    if (question->take && !is_copy)
        question->take(n, &reader);
    return ANSWERED;
}

static void accept(void *self, fm_rejection *rejection, fm_answer answer)
{
    forester *f = self;
    fm_nursery *n = &f->nursery;
    const size_t place = fm_member_place(answer.from, n->members.data, fm_nursery_members(n));
    const standing heard = hear(f, rejection, answer);
    ((uint8_t *)f->standings.data)[place] = (uint8_t)heard;
    n->answers += heard == ANSWERED;
}

static fm_status list_behind(forester *f, fm_error *error)
{
    const fm_member *members = f->nursery.members.data;
    uint8_t *standings = f->standings.data;

    fm_buffer_clear(&f->behind);
    for (size_t i = 0; i < f->standings.size; i++) {
        if (standings[i] == BEHIND) {
            FM_PUT(&f->behind, members[i]);
            standings[i] = SILENT;
        }
    }
    f->is_asking_again = f->behind.size > 0;
    return fm_buffer_check(&f->behind, error);
}

/* Whether any with a part in the sums was lost. */
static bool drop_silent(forester *f)
{
    fm_nursery *n = &f->nursery;
    fm_member *members = n->members.data;
    const uint8_t *standings = f->standings.data;

    bool has_lost = false;
    size_t kept = 0;
    for (size_t i = 0; i < f->standings.size; i++) {
        if (standings[i] == ANSWERED)
            members[kept++] = members[i];
        else
            has_lost |= members[i].rows > 0 || n->next->is_dealt_out;
    }
    n->members.size = kept * sizeof *members;
    return has_lost;
}

static fm_status end_round(forester *f, fm_error *error)
{
    const fm_nursery *n = &f->nursery;
    n->report->participants = 0;
    for (size_t i = 0; i < fm_nursery_members(n); i++)
        n->report->participants += ((const fm_member *)n->members.data)[i].rows > 0;

    return fm_buffer_assign(fm_state_edit(f->context.state, FM_STATE_MODEL),
                            fm_buffer_bytes(&n->draft.bytes), error);
}

static fm_status close_exchange(void *self, fm_error *error)
{
    forester *f = self;
    fm_nursery *n = &f->nursery;
    FM_TRY(list_behind(f, error));
    if (f->is_asking_again)
        return FM_OK;

    const bool has_lost = drop_silent(f);
    if (has_lost && fm_nursery_rows(n) == 0 && n->next != &fm_question_scores) {
        n->next = NULL;
        return FM_OK;
    }
    if (has_lost && n->next->is_about_a_split)
        return fm_nursery_plant(n, error);

    FM_TRY(n->next->conclude(n, error));
    return n->next ? FM_OK : end_round(f, error);
}

static fm_status test(void *self, fm_score *score, fm_error *error)
{
    forester *f = self;
    const fm_dataset *rows = f->context.test;
    fm_grove_copy *draft = &f->nursery.draft;
    FM_TRY(fm_grove_copy_assign(draft, grove_of(f), error));

    *score = fm_score_none(FM_GLOBAL, FM_TEST);
    if (draft->grove.columns == 0)
        return FM_OK;

    FM_TRY(fm_scored_rows_follow(&f->test, draft, f->context.setup,
                                 (fm_rows){rows, .count = rows->rows}, error));
    return fm_scored_rows_score(score, &f->test, f->context.setup, error);
}

static fm_status hash(void *self, fm_digest *digest, fm_error *error)
{
    const fm_bytes grove = grove_of(self);
    return fm_hash(digest, &grove, 1, error);
}

static size_t memory(const fm_setup *setup, size_t threads)
{
    (void)threads;
    const fm_experiment *experiment = setup->experiment;
    const fm_boosting *settings = fm_boosting_of(experiment);
    const fm_grove_head head = fm_boost_head(setup);
    const bool searches = fm_boost_of(experiment)->learner == FM_LEARNER_DATA;

    /* The model, the best one, the draft, and a task with all of it. */
    return 4 * fm_grove_bytes(head, settings, experiment->rounds) +
           fm_pantry_bytes(searches ? head.columns : 0, settings);
}

const fm_aggregator_half fm_boost_aggregator = {
    .create = create,
    .destroy = destroy,
    .open = open_exchange,
    .accept = accept,
    .close = close_exchange,
    .test = test,
    .hash = hash,
    .memory = memory,
    .summing = &fm_histogram_summing,
};
