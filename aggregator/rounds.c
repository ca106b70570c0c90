/* The aggregator's way through a round. */
#include "aggregator/machine.h"

void fm_aggregator_open_round(fm_aggregator *a)
{
    const fm_schedule *schedule = &a->experiment->lr;
    const size_t position = a->algorithm->position ? a->algorithm->position(a->half) : a->finished;

    a->phase = FM_GATHERING;
    a->began = a->now;
    a->round = (fm_round){.number = a->finished + 1,
                          .report = &a->ledger.report,
                          .rejections = &a->ledger.rejections};
    fm_buffer_clear(&a->missed);
    fm_ledger_open(&a->ledger, a->round.number,
                   fm_schedule_cut(schedule, &a->plateau, fm_schedule_rate(schedule, position)));
    a->ledger.report.epsilon = fm_experiment_epsilon(a->experiment, a->round.number);
}

static fm_status begin_round(fm_aggregator *a, fm_error *error)
{
    FM_ASSERT(a->finished < a->experiment->rounds);
    FM_TRY(fm_laggards_check(&a->laggards, error));
    fm_aggregator_open_round(a);
    return fm_judging_keep_best(a, error);
}

/* Leaves the queue empty if the algorithm has no more to ask. */
static fm_status open_exchange(fm_aggregator *a, fm_error *error)
{
    a->phase = FM_EXCHANGING;
    a->exchange = (fm_exchange){0};
    a->round.now = a->now;
    FM_TRY(a->algorithm->open(a->half, &a->exchange, &a->round, error));
    return fm_lineup_open(a, error);
}

static fm_status gather(fm_aggregator *a, fm_error *error)
{
    bool gathered;
    FM_TRY(fm_lineup_gather(&gathered, a, error));
    return gathered ? open_exchange(a, error) : FM_OK;
}

static fm_status close_ledger(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(fm_ledger_close(&a->ledger, error));
    a->ledger.report.virtual_seconds = a->roster.arrival ? a->now - a->began : NAN;
    a->ledger.report.best_round = a->best.round;
    a->ledger.report.is_out_of_patience = fm_aggregator_is_out_of_patience(a);
    if (a->context.is_in_peer)
        a->ledger.report.bytes_up = a->ledger.report.bytes_down = 0;
    *report = &a->ledger.report;
    return FM_OK;
}

static fm_status close_round(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(close_ledger(report, a, error));
    a->phase = FM_BETWEEN_ROUNDS;
    a->finished++;
    a->trained = 0;
    return FM_OK;
}

static fm_status next_exchange(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    const fm_status status = a->algorithm->close(a->half, error);
    if (a->ledger.report.has_diverged)
        FM_TRY(close_round(report, a, error));
    FM_TRY(status);

    fm_lineup_thin_out(a);
    a->round.exchanges++;
    return open_exchange(a, error);
}

static void skip_round(fm_aggregator *a)
{
    a->ledger.report.participants = 0;
    a->round.is_skipped = true;
    a->round.exchanges++;
    a->exchange = (fm_exchange){0};
}

static fm_status finish_round(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(close_round(report, a, error));
    fm_judging_follow(a);
    return FM_OK;
}

/* The round's first rejection, in front of what the error says. */
static void blame(fm_error *error, const fm_aggregator *a, const char *what)
{
    const fm_rejection *first = a->ledger.report.rejections;
    const fm_error advice = *error;
    fm_error_set(error, "round %zu: %s (%s%s%s: %s); %s", a->round.number, what,
                 fm_party_title(first->node, a->experiment->nodes).text,
                 *first->tensor ? ", tensor " : "", first->tensor, first->reason, advice.message);
}

/* A node that is drawn by chance may be drawn alone, and an end would tell what it had sent. */
static bool was_all_rejected(const fm_aggregator *a)
{
    const fm_queue *queue = &a->queue;
    if (a->exchange.audience == FM_THE_NEXT &&
        (queue->terms.quorum == 0 || a->exchange.turns_left > 0 ||
         a->ledger.report.participants > 0 || a->missed.size > 0))
        return false;
    return !a->lineup.by_chance && a->phase == FM_EXCHANGING &&
           a->merged + a->exchange.counted == 0 && queue->done == queue->count &&
           queue->counted < queue->done;
}

static fm_status fail_diverged(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    a->ledger.report.has_diverged = true;
    FM_TRY(close_round(report, a, error));
    fm_error_set(error, "training has diverged, so lower lr.base or %s",
                 fm_experiment_has_trees(a->experiment) ? "scale the labels and weights down"
                                                        : "set train.clip");
    blame(error, a, "every update was rejected");
    return FM_FAILED;
}

static fm_status fail_short(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(close_ledger(report, a, error));
    fm_error_set(error, "bring nodes back, or change attendance.quorum, attendance.deadline or "
                        "attendance.if_short");
    blame(error, a,
          fm_phrase_of("%s, for a quorum of %zu", fm_text_amount(a->queue.counted, "update").text,
                       a->queue.terms.quorum)
              .text);
    return FM_FAILED;
}

static fm_status fail_without_shard(const fm_round_report **report, fm_aggregator *a,
                                    fm_error *error)
{
    FM_TRY(close_ledger(report, a, error));
    const fm_rejection *last = &(*report)->rejections[(*report)->rejection_count - 1];
    return FM_FAIL(error, "round %zu: the run cannot go on without %s (%s); bring it back",
                   a->round.number, fm_party_title(last->node, a->experiment->nodes).text,
                   last->reason);
}

/* Once the algorithm has no more to ask. */
static fm_status conclude(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    return fm_experiment_evaluates(a->experiment, a->round.number)
               ? fm_judging_open_evaluation(a, error)
               : finish_round(report, a, error);
}

static bool tunes_next(const fm_aggregator *a)
{
    const bool is_last =
        a->round.number == a->experiment->rounds || fm_aggregator_is_out_of_patience(a);
    return a->phase == FM_EVALUATING && is_last && a->experiment->finetune.epochs > 0;
}

/* Moves on from an exchange that is over, to the next one or to the round's end. */
static fm_status move_on(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    a->now = fm_queue_time(&a->queue, a->now);
    FM_TRY(fm_lineup_close(a, error));
    if (was_all_rejected(a))
        return fail_diverged(report, a, error);

    const bool is_short = a->queue.counted < a->queue.terms.quorum;
    if (is_short && a->exchange.audience == FM_THE_SHARDS)
        return fail_without_shard(report, a, error);
    if (is_short && a->experiment->attendance.if_short == FM_STOP_RUN)
        return fail_short(report, a, error);

    if (a->phase == FM_EVALUATING)
        FM_TRY(fm_judging_conclude(a, error));
    if (a->phase >= FM_EVALUATING)
        return tunes_next(a) ? fm_judging_open_tuning(a, error) : finish_round(report, a, error);
    if (is_short && a->exchange.has_sequel) {
        skip_round(a);
        return open_exchange(a, error);
    }
    if (is_short)
        skip_round(a);
    if (a->exchange.task != FM_TASK_NONE)
        return next_exchange(report, a, error);
    if (!a->lineup.seals)
        return conclude(report, a, error);

    a->phase = FM_SEALING;
    return FM_OK;
}

fm_status fm_aggregator_advance(const fm_round_report **report, fm_aggregator *a, double elapsed,
                                fm_error *error)
{
    *report = NULL;
    a->now += elapsed;
    if (a->phase == FM_BETWEEN_ROUNDS)
        FM_TRY(begin_round(a, error));
    if (a->phase == FM_SEALING)
        FM_TRY(conclude(report, a, error));
    if (a->phase >= FM_EXCHANGING)
        fm_lineup_review(a);
    if (a->phase == FM_GATHERING)
        FM_TRY(gather(a, error));

    while (a->phase >= FM_EXCHANGING && fm_queue_is_over(&a->queue, a->now))
        FM_TRY(move_on(report, a, error));
    return FM_OK;
}
