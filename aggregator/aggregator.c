#include "aggregator/aggregator.h"

#include "aggregator/backlog.h"
#include "aggregator/ledger.h"
#include "aggregator/queue.h"

#include <stdlib.h>

static const char PROGRESS[] = "progress";

typedef enum phase {
    BETWEEN_ROUNDS,
    EXCHANGING, /* as the algorithm asks */
    EVALUATING,
} phase;

struct fm_aggregator {
    size_t run;
    fm_roster roster;
    fm_aggregator_context context;
    const fm_experiment *experiment;
    const fm_algorithm *algorithm;
    void *half;

    /* What a checkpoint holds, besides what the half keeps in the state: */
    size_t finished;
    double best_accuracy; /* of the global model; below 0 until it has one */
    fm_plateau plateau;
    fm_backlog backlog;

    /* The round under way: */
    phase phase;
    fm_round round;
    fm_buffer members;
    fm_exchange exchange;
    size_t accepted; /* of this exchange's updates, as is the next */
    size_t rejected;
    fm_queue queue;
    fm_ledger ledger;
    size_t trained;
};

static fm_status restore(fm_aggregator *a, fm_error *error)
{
    fm_reader reader = {.rest = fm_state_read(a->context.state, PROGRESS)};
    if (a->context.state->count == 0)
        return FM_OK;

    a->finished = fm_get_u32(&reader);
    a->best_accuracy = fm_get_f64(&reader);
    fm_get_plateau(&reader, &a->plateau);
    FM_TRY(fm_get_backlog(&reader, &a->backlog, a->experiment->nodes, error));

    if (reader.failed ||
        (a->algorithm->has_global && fm_state_read(a->context.state, FM_STATE_MODEL).size == 0))
        return FM_REFUSE(error, "the checkpoint of run %zu is damaged", a->run);
    return FM_OK;
}

fm_status fm_aggregator_save(fm_aggregator *a, fm_error *error)
{
    FM_ASSERT(a->phase == BETWEEN_ROUNDS);

    fm_buffer *buffer = fm_state_edit(a->context.state, PROGRESS);
    fm_buffer_clear(buffer);
    fm_put_u32(buffer, a->finished);
    fm_put_f64(buffer, a->best_accuracy);
    fm_put_plateau(buffer, &a->plateau);
    fm_put_backlog(buffer, &a->backlog);
    return fm_buffer_check(buffer, error);
}

fm_status fm_aggregator_create(fm_aggregator **out, size_t run, fm_roster roster,
                               fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(fm_aggregator) *a = NULL;
    FM_TRY(FM_NEW(a, 1, error));
    *a = (fm_aggregator){run, roster, context, context.setup->experiment, .best_accuracy = -1};
    a->algorithm = fm_algorithm_of(a->experiment);

    FM_TRY(restore(a, error));
    FM_TRY(a->algorithm->aggregator->create(&a->half, context, error));

    *out = FM_MOVE(a);
    return FM_OK;
}

void fm_aggregator_destroy(fm_aggregator *a)
{
    if (!a)
        return;

    a->algorithm->aggregator->destroy(a->half);
    fm_backlog_cleanup(&a->backlog);
    fm_buffer_cleanup(&a->members);
    fm_queue_cleanup(&a->queue);
    fm_ledger_cleanup(&a->ledger);
    fm_free(a);
}

static bool nodes_have_scores(const fm_aggregator *a)
{
    return a->experiment->data.holdout > 0 || a->experiment->eval.node_test;
}

static fm_status draw_members(fm_aggregator *a, fm_error *error)
{
    const size_t count = a->experiment->nodes_per_round;
    fm_random random = fm_random_stream(a->experiment->seed, FM_FOR_SAMPLING, 0, a->round.number);

    FM_OWNED_MEMORY uint32_t *drawn = NULL;
    FM_TRY(FM_NEW(drawn, count, error));
    FM_TRY(fm_random_choose(drawn, &random, count, a->experiment->nodes, error));
    FM_TRY(fm_buffer_resize(&a->members, count * sizeof(fm_member), error));

    fm_member *members = a->members.data;
    for (size_t i = 0; i < count; i++)
        members[i] = (fm_member){drawn[i] + 1, a->roster.rows(a->roster.context, drawn[i] + 1)};
    qsort(members, count, sizeof *members, fm_member_compare);

    a->round.members = members;
    a->round.member_count = count;
    return FM_OK;
}

/* Leaves the queue empty if the algorithm has no more to ask. */
static fm_status open_exchange(fm_aggregator *a, fm_error *error)
{
    a->exchange = (fm_exchange){0};
    a->accepted = 0;
    a->rejected = 0;
    FM_TRY(a->algorithm->aggregator->open(a->half, &a->exchange, &a->round, error));
    return fm_queue_open(&a->queue, a->exchange.members, a->exchange.member_count, a->context.setup,
                         error);
}

static fm_status open_round(fm_aggregator *a, fm_error *error)
{
    FM_ASSERT(a->finished < a->experiment->rounds);
    const fm_schedule *schedule = &a->experiment->lr;

    a->phase = EXCHANGING;
    a->round = (fm_round){.number = a->finished + 1};
    fm_ledger_open(&a->ledger, a->round.number,
                   fm_schedule_cut(schedule, &a->plateau, fm_schedule_rate(schedule, a->finished)));

    if (a->best_accuracy >= 0)
        FM_TRY(fm_state_set_best_aside(a->context.state, error));
    FM_TRY(draw_members(a, error));
    return open_exchange(a, error);
}

/* The round's members are done with, so their buffer takes the nodes of the backlog. */
static fm_status open_evaluation(fm_aggregator *a, fm_error *error)
{
    size_t count;
    const fm_backlog_entry *entries = fm_backlog_list(&a->backlog, &count);
    FM_TRY(fm_buffer_resize(&a->members, count * sizeof(fm_member), error));

    fm_member *members = a->members.data;
    for (size_t i = 0; i < count; i++) {
        members[i] = entries[i].member;
        for (size_t held = 0; held < entries[i].held_count; held++)
            fm_ledger_add_metric(&a->ledger,
                                 (fm_metric){members[i].node, NAN, entries[i].held[held]});
    }

    /* In a run that is extended, the next evaluation must find what an unbroken run's would. */
    if (fm_experiment_evaluates_regularly(a->experiment, a->round.number))
        fm_backlog_clear(&a->backlog);

    a->phase = EVALUATING;
    a->exchange = (fm_exchange){FM_TASK_EVALUATE, members, .member_count = count};
    if (!a->algorithm->has_local)
        a->exchange.payload = fm_state_read(a->context.state, FM_STATE_MODEL);
    return fm_queue_open(&a->queue, members, count, a->context.setup, error);
}

static void test_global_model(fm_aggregator *a)
{
    if (!a->algorithm->has_global || a->context.test->rows == 0)
        return;

    const fm_score score = a->algorithm->aggregator->test(a->half);
    fm_ledger_add_metric(&a->ledger, (fm_metric){0, NAN, score});
    if (score.accuracy > a->best_accuracy) {
        a->best_accuracy = score.accuracy;
        fm_state_promote_model(a->context.state);
    }
}

static void follow_scores(fm_aggregator *a)
{
    const fm_schedule *schedule = &a->experiment->lr;
    const fm_watch watch = fm_schedule_watch(schedule);
    if (watch == FM_WATCH_NODE ||
        !fm_experiment_evaluates_regularly(a->experiment, a->round.number))
        return;

    const fm_round_report *report = &a->ledger.report;
    fm_schedule_observe(
        schedule, &a->plateau, a->round.number,
        watch == FM_WATCH_TEST
            ? fm_round_pool(report, FM_GLOBAL, FM_TEST)
            : fm_round_pool(report, fm_algorithm_own_role(a->algorithm), FM_HOLDOUT));
}

static bool all_rejected(const fm_aggregator *a)
{
    return a->accepted == 0 && a->rejected > 0;
}

static fm_status close_round(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(fm_ledger_close(&a->ledger, error));
    *report = &a->ledger.report;
    a->phase = BETWEEN_ROUNDS;
    a->finished++;
    a->trained = 0;

    if (all_rejected(a)) {
        const fm_rejection *first = a->ledger.report.rejections;
        return FM_FAIL(error,
                       "round %zu: every update was rejected (node %zu%s%s: %s); training "
                       "has diverged, so lower lr.base or set train.clip",
                       a->round.number, first->node, *first->tensor ? ", tensor " : "",
                       first->tensor, first->reason);
    }

    follow_scores(a);
    return FM_OK;
}

fm_status fm_aggregator_advance(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    *report = NULL;
    if (a->phase == BETWEEN_ROUNDS)
        FM_TRY(open_round(a, error));

    while (a->phase == EXCHANGING && a->exchange.task != FM_TASK_NONE &&
           a->queue.done == a->queue.count && !all_rejected(a)) {
        FM_TRY(a->algorithm->aggregator->close(a->half, error));
        a->round.exchanges++;
        FM_TRY(open_exchange(a, error));
    }

    if (a->exchange.task == FM_TASK_NONE && fm_experiment_evaluates(a->experiment, a->round.number))
        FM_TRY(open_evaluation(a, error));
    if (a->queue.done < a->queue.count)
        return FM_OK;

    if (a->phase == EVALUATING)
        test_global_model(a);
    return close_round(report, a, error);
}

static fm_task_key current_key(const fm_aggregator *a)
{
    return (fm_task_key){a->run, a->round.number, a->round.exchanges};
}

/* Unless every node is sure to train again first, an evaluation may want this meme. */
static bool wants_meme_scores(const fm_aggregator *a)
{
    return a->exchange.task == FM_TASK_TRAIN && nodes_have_scores(a) &&
           (fm_experiment_evaluates(a->experiment, a->round.number) ||
            a->experiment->nodes_per_round < a->experiment->nodes);
}

bool fm_aggregator_take_task(fm_message *task, fm_aggregator *a, fm_node_range served)
{
    const fm_member *member = fm_queue_take(&a->queue, served);
    if (!member)
        return false;

    *task = (fm_message){
        .type = FM_MESSAGE_TASK,
        .key = current_key(a),
        .task = a->exchange.task,
        .to = member->node,
        .rate = a->ledger.report.rate,
        .scores_meme = wants_meme_scores(a),
        .payload = a->exchange.payload,
    };
    a->ledger.report.bytes_down += fm_message_size(task);
    return true;
}

static void take_evaluation(fm_aggregator *a, const fm_message *update)
{
    for (size_t i = 0; i < update->scores.count; i++) {
        const fm_score score = update->scores.items[i];
        if (score.model == fm_algorithm_own_role(a->algorithm) && score.split != FM_TRAIN)
            fm_ledger_add_metric(&a->ledger, (fm_metric){update->from, NAN, score});
    }
}

static fm_status take_training(fm_aggregator *a, fm_member member, const fm_message *update,
                               bool accepted, fm_error *error)
{
    a->trained++;
    a->ledger.report.participants += accepted && member.rows > 0;

    for (size_t i = 0; i < update->scores.count; i++)
        if (update->scores.items[i].split == FM_TRAIN)
            fm_ledger_add_metric(&a->ledger,
                                 (fm_metric){member.node, update->rate, update->scores.items[i]});

    if (!nodes_have_scores(a))
        return FM_OK;
    return fm_backlog_add(&a->backlog, member, a->round.number, &update->scores, error);
}

fm_status fm_aggregator_receive(fm_aggregator *a, const fm_message *update, fm_error *error)
{
    const fm_task_key key = current_key(a);
    const bool current = update->key.run == key.run && update->key.round == key.round &&
                         update->key.exchange == key.exchange;
    const fm_member *member = current ? fm_queue_finish(&a->queue, update->from) : NULL;
    if (!member)
        return FM_OK;

    a->ledger.report.bytes_up += fm_message_size(update);
    if (a->phase == EVALUATING) {
        take_evaluation(a, update);
        return FM_OK;
    }

    fm_rejection rejection = update->fault;
    rejection.node = member->node;
    if (!*rejection.reason)
        a->algorithm->aggregator->accept(a->half, &rejection, *member, update->payload);
    if (*rejection.reason)
        fm_ledger_add_rejection(&a->ledger, &rejection);
    a->rejected += *rejection.reason != '\0';
    a->accepted += *rejection.reason == '\0' && member->rows > 0;

    if (a->exchange.task != FM_TASK_TRAIN)
        return FM_OK;
    return take_training(a, *member, update, !*rejection.reason, error);
}

size_t fm_aggregator_finished_rounds(const fm_aggregator *a)
{
    return a->finished;
}

double fm_aggregator_progress(const fm_aggregator *a)
{
    return (double)a->finished +
           fmin((double)a->trained / (double)a->experiment->nodes_per_round, 1);
}

fm_status fm_aggregator_hash(fm_digest *digest, fm_aggregator *a, fm_error *error)
{
    *digest = (fm_digest){0};
    return a->algorithm->has_global ? a->algorithm->aggregator->hash(a->half, digest, error)
                                    : FM_OK;
}
