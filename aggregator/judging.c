/*
 * The end of an evaluated round: nodes score their own models, the global model is tested, and
 * after the last round nodes tune theirs. In a simulation this is the researcher's measurement and
 * not the nodes' work, so it takes no virtual time.
 */
#include "aggregator/machine.h"

/* The global model, unless nodes are judged by local ones. */
static fm_bytes payload_to_judge(const fm_aggregator *a)
{
    return a->experiment->plan.local == FM_NO_LOCAL && !a->experiment->nodes_keep_memes
               ? fm_state_read(a->context.state, FM_STATE_MODEL)
               : (fm_bytes){0};
}

/* The round's members are done with, so their buffer takes those of the engine's exchanges. */
static fm_status open_for_members(fm_aggregator *a, fm_phase phase, size_t task, fm_error *error)
{
    FM_TRY(fm_buffer_check(&a->members, error));
    a->phase = phase;
    a->exchange = (fm_exchange){task, a->members.data, a->members.size / sizeof(fm_member),
                                .payload = payload_to_judge(a)};
    return fm_lineup_open(a, error);
}

static bool is_busy(const void *aggregator, size_t node)
{
    const fm_aggregator *a = aggregator;
    return fm_laggards_find(&a->laggards, node) && !fm_lineup_is_free(a, node);
}

fm_status fm_judging_open_evaluation(fm_aggregator *a, fm_error *error)
{
    if (a->round.number == a->experiment->rounds && fm_aggregator_has_strangers(a))
        fm_lineup_recall(a);

    size_t count;
    const fm_backlog_entry *entries = fm_backlog_list(&a->backlog, &count);
    fm_buffer_clear(&a->members);

    for (size_t i = 0; i < count; i++) {
        const fm_backlog_entry *entry = &entries[i];
        const size_t node = entry->member.node;
        for (size_t held = 0; held < entry->held_count && !is_busy(a, node); held++)
            fm_ledger_add_metric(&a->ledger, (fm_metric){node, NAN, entry->held[held]});
        if (fm_lineup_is_free(a, node))
            fm_buffer_append(&a->members, &entry->member, sizeof entry->member);
    }

    /* In a run that is extended, the next evaluation must find what an unbroken run's would. */
    if (fm_experiment_evaluates_regularly(a->experiment, a->round.number))
        fm_backlog_keep(&a->backlog, is_busy, a);
    return open_for_members(a, FM_EVALUATING, FM_TASK_EVALUATE, error);
}

/* For every node that is there, drawn or not. */
fm_status fm_judging_open_tuning(fm_aggregator *a, fm_error *error)
{
    fm_buffer_clear(&a->members);
    for (size_t node = 1; node <= a->experiment->nodes; node++)
        if (fm_lineup_may_tune(a, node))
            fm_buffer_append(&a->members,
                             &(fm_member){node, a->roster.rows(a->roster.context, node)},
                             sizeof(fm_member));

    a->round.exchanges++;
    return open_for_members(a, FM_TUNING, FM_TASK_TUNE, error);
}

static fm_status test(fm_aggregator *a, fm_error *error)
{
    if (!fm_best_has_global(a->experiment, &a->context) || a->context.test->rows == 0)
        return FM_OK;

    fm_score score;
    FM_TRY(a->algorithm->test(a->half, &score, error));
    fm_ledger_add_metric(&a->ledger, (fm_metric){0, NAN, score});
    return FM_OK;
}

static fm_score score_by(const fm_aggregator *a, fm_judge judge)
{
    const fm_round_report *report = &a->ledger.report;
    if (judge == FM_THE_HOLDOUTS)
        return fm_round_pool(report, fm_experiment_own_role(a->experiment), FM_HOLDOUT);
    return judge == FM_THE_TEST_SET ? fm_round_pool(report, FM_GLOBAL, FM_TEST)
                                    : fm_score_none(FM_GLOBAL, FM_TEST);
}

fm_status fm_judging_conclude(fm_aggregator *a, fm_error *error)
{
    /* Closing puts the scores in the nodes' order, so their sum is the same whoever came first. */
    FM_TRY(test(a, error));
    FM_TRY(fm_ledger_close(&a->ledger, error));

    const fm_score score = score_by(a, fm_best_judge(a->experiment, &a->context));
    if (fm_best_observe(&a->best, a->experiment, a->round.number, score))
        fm_state_promote_model(a->context.state);
    if (fm_aggregator_is_out_of_patience(a) && fm_aggregator_has_strangers(a))
        fm_lineup_recall(a);
    return FM_OK;
}

fm_status fm_judging_keep_best(fm_aggregator *a, fm_error *error)
{
    return a->best.round > 0 && fm_best_has_global(a->experiment, &a->context)
               ? fm_state_set_best_aside(a->context.state, error)
               : FM_OK;
}

void fm_judging_follow(fm_aggregator *a)
{
    const fm_schedule *schedule = &a->experiment->lr;
    const fm_watch watch = fm_schedule_watch(schedule);
    if (watch == FM_WATCH_NODE ||
        !fm_experiment_evaluates_regularly(a->experiment, a->round.number))
        return;

    fm_schedule_observe(schedule, &a->plateau, a->round.number,
                        score_by(a, watch == FM_WATCH_TEST ? FM_THE_TEST_SET : FM_THE_HOLDOUTS));
}
