/* The node's half: it takes the news, and answers the question. */
#include "algorithms/boost/question.h"

static const fm_boost_question *const questions[] = {
    &fm_question_sketch,     &fm_question_prior, &fm_question_peaks,   &fm_question_scores,
    &fm_question_histograms, &fm_question_votes, &fm_question_winners, &fm_question_proposals,
};

/* Of the tallier's tables. */
static const size_t SCRATCH_BYTES = 1 << 20;

typedef struct desk {
    fm_buffer question;
    fm_buffer answer;
    fm_buffer scratch;
    fm_tallier tallier;
} desk;

static fm_status create_desk(void **out, fm_error *error)
{
    desk *d;
    FM_TRY(FM_NEW(d, 1, error));
    *out = d;
    return FM_OK;
}

static void destroy_desk(void *self)
{
    desk *d = self;
    if (!d)
        return;

    fm_buffer_cleanup(&d->question);
    fm_buffer_cleanup(&d->answer);
    fm_buffer_cleanup(&d->scratch);
    fm_tallier_cleanup(&d->tallier);
    fm_free(d);
}

static const fm_boost_question *question_for(size_t task)
{
    for (size_t i = 0; i < FM_COUNT(questions); i++)
        if (questions[i]->task == task)
            return questions[i];
    return NULL;
}

static fm_status check_grove(const fm_grove *grove, const fm_setup *setup, fm_error *error)
{
    const fm_grove_head head = fm_boost_head(setup);
    if (grove->columns != head.columns || grove->outputs != head.outputs)
        return FM_REFUSE(error, "the trees are for other rows than its own");
    return FM_OK;
}

/* The engine sends the whole grove, which has no bins yet if the first rounds were skipped. */
static fm_status evaluate(fm_boost_cache *cache, fm_work *work, fm_error *error)
{
    FM_TRY(fm_grove_copy_assign(&cache->copy, work->payload, error));
    if (cache->copy.grove.columns == 0)
        return FM_OK;
    FM_TRY(check_grove(&cache->copy.grove, work->setup, error));

    fm_score score = fm_score_none(FM_GLOBAL, FM_HOLDOUT);
    FM_TRY(fm_scored_rows_follow(&cache->holdout, &cache->copy, work->setup, work->share.holdout,
                                 error));
    FM_TRY(fm_scored_rows_score(&score, &cache->holdout, work->setup, error));
    fm_scores_add(&work->scores, score);
    return FM_OK;
}

static fm_status reply(desk *d, fm_boost_cache *cache, fm_work *work, fm_error *error)
{
    const fm_boost_question *question = question_for(work->task);
    if (!question)
        return FM_REFUSE(error, "boost has no task of kind %zu", work->task);

    bool is_up_to_date;
    fm_reader task = {.rest = work->payload};
    FM_TRY(fm_get_news(&is_up_to_date, &cache->copy, &task, error));
    fm_put_u8(&d->answer, is_up_to_date ? FM_UP_TO_DATE : FM_BEHIND);
    if (!is_up_to_date) {
        FM_PUT(&d->answer, cache->copy.version);
        return FM_OK;
    }

    if (question != &fm_question_sketch && question != &fm_question_prior)
        FM_TRY(check_grove(&cache->copy.grove, work->setup, error));
    FM_TRY(fm_buffer_assign(&d->question, task.rest, error));
    return question->answer(&(fm_sitting){work,
                                          cache,
                                          {.rest = fm_buffer_bytes(&d->question)},
                                          &d->answer,
                                          &d->tallier,
                                          &d->scratch},
                            error);
}

static fm_status perform(void *self, fm_work *work, fm_error *error)
{
    desk *d = self;
    fm_boost_cache *cache;
    FM_TRY(fm_boost_cache_open(&cache, work, error));
    if (work->task == FM_TASK_EVALUATE)
        return evaluate(cache, work, error);

    fm_buffer_clear(&d->answer);
    FM_TRY(reply(d, cache, work, error));
    work->update = fm_buffer_bytes(&d->answer);
    return fm_buffer_check(&d->answer, error);
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_grove_head head = fm_boost_head(setup);

    fm_needs most = {.update = sizeof(fm_version)};
    for (size_t i = 0; i < FM_COUNT(questions); i++) {
        const fm_needs one = questions[i]->needs(setup, member.rows);
        most.task = fm_max(most.task, one.task);
        most.update = fm_max(most.update, one.update);
    }

    const size_t news = sizeof(fm_version) + sizeof(uint64_t) +
                        fm_grove_bytes(head, fm_boosting_of(experiment), experiment->rounds);
    return (fm_needs){
        .desk = SCRATCH_BYTES + member.rows * sizeof(uint32_t) + most.task + most.update,
        .cache = fm_boost_cache_bytes(setup, member.rows),
        .task = news + most.task,
        .update = 1 + most.update,
        .flops = (double)(FM_ROW_FLOPS * member.rows) * head.columns * head.outputs,
    };
}

const fm_node_half fm_boost_node = {create_desk, destroy_desk, perform, needs,
                                    .is_stateless = true};
