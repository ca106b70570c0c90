/* The aggregator's way through a round. */
#include "aggregator/machine.h"

#include <stdlib.h>

/* A virtual clock waits for a quorum in so many steps to the deadline. */
static const double GATHERING_STEPS = 256;

static size_t quorum_of(const fm_aggregator *a)
{
    return fm_min(a->experiment->attendance.quorum, a->experiment->nodes_per_round);
}

static bool is_private(const fm_aggregator *a)
{
    return fm_privacy_is_on(&a->experiment->privacy);
}

/* Where the quorum does not decide whether a round counts. */
static size_t all_or_none(const fm_aggregator *a)
{
    return a->experiment->attendance.quorum == FM_QUORUM_ALL ? SIZE_MAX : 0;
}

void fm_aggregator_open_round(fm_aggregator *a)
{
    const fm_schedule *schedule = &a->experiment->lr;

    const size_t position = a->algorithm->position ? a->algorithm->position(a->half) : a->finished;

    a->phase = FM_GATHERING;
    a->began = a->now;
    a->round = (fm_round){.number = a->finished + 1, .report = &a->ledger.report};
    fm_buffer_clear(&a->missed);
    fm_ledger_open(&a->ledger, a->round.number,
                   fm_schedule_cut(schedule, &a->plateau, fm_schedule_rate(schedule, position)));
    if (is_private(a))
        a->ledger.report.epsilon = fm_accountant_epsilon(&a->accountant, a->round.number);
}

static fm_status begin_round(fm_aggregator *a, fm_error *error)
{
    FM_ASSERT(a->finished < a->experiment->rounds);
    fm_aggregator_open_round(a);
    return a->best_merit > -INFINITY ? fm_state_set_best_aside(a->context.state, error) : FM_OK;
}

static fm_status open_queue(fm_aggregator *a, fm_queue_terms terms, fm_error *error)
{
    terms.opened = a->now;
    terms.deadline = a->now + a->experiment->attendance.deadline;
    terms.cost = a->exchange.cost;
    terms.half = a->half;
    a->merged = 0;
    return fm_queue_open(&a->queue, &a->exchange, terms, a->context.setup, error);
}

/* Leaves the queue empty if the algorithm has no more to ask. */
static fm_status open_exchange(fm_aggregator *a, fm_error *error)
{
    a->phase = FM_EXCHANGING;
    a->exchange = (fm_exchange){0};
    FM_TRY(a->algorithm->open(a->half, &a->exchange, &a->round, error));

    if (a->exchange.audience != FM_THE_DRAWN) {
        const size_t quorum = a->exchange.audience == FM_THE_SHARDS ? SIZE_MAX : all_or_none(a);
        return open_queue(a, (fm_queue_terms){.wanted = SIZE_MAX, .quorum = quorum}, error);
    }

    const fm_queue_terms terms = {
        .wanted = is_private(a) ? SIZE_MAX : a->experiment->nodes_per_round,
        .quorum = is_private(a) ? all_or_none(a) : quorum_of(a),
        .foreseen = a->roster.arrival || !a->roster.is_present,
        .timetable = a->roster.arrival ? &a->roster : NULL,
        .errand = {.round = a->round.number,
                   .exchange = a->round.exchanges,
                   .bytes_down = a->exchange.payload.size},
    };
    FM_TRY(open_queue(a, terms, error));

    /* Some may have gone since the last exchange. A timetable knows that by itself. */
    for (size_t i = 0; !terms.foreseen && i < a->exchange.member_count; i++) {
        const size_t node = a->exchange.members[i].node;
        if (!fm_roster_expects(&a->roster, a->experiment, node, a->now))
            fm_queue_excuse(&a->queue, node, true);
    }
    return FM_OK;
}

static size_t members_drawn(const fm_aggregator *a)
{
    return a->members.size / sizeof(fm_member);
}

/* Under privacy the first draw has only shown that there are nodes to draw from. */
static fm_status open_first_exchange(fm_aggregator *a, fm_error *error)
{
    if (is_private(a)) {
        fm_entropy entropy = {0};
        fm_random random =
            fm_random_stream(a->experiment->seed, FM_FOR_SAMPLING, 0, a->round.number);
        random.entropy = a->context.is_deployed ? &entropy : NULL;
        FM_TRY(fm_roster_toss(&a->members, &a->roster, a->experiment, &random,
                              fm_experiment_chance(a->experiment), a->now, error));
    }

    a->round.members = a->members.data;
    a->round.member_count = members_drawn(a);
    return open_exchange(a, error);
}

static fm_status gather(fm_aggregator *a, fm_error *error)
{
    const double deadline = a->experiment->attendance.deadline;
    for (;;) {
        FM_TRY(
            fm_roster_draw(&a->members, &a->roster, a->experiment, a->round.number, a->now, error));
        if (members_drawn(a) >= quorum_of(a))
            return open_first_exchange(a, error);

        if (a->now >= a->began + deadline)
            return FM_FAIL(error,
                           "round %zu needs %s, and after %s it has %zu; bring nodes back, or "
                           "change attendance.quorum or attendance.deadline",
                           a->round.number, fm_text_amount(quorum_of(a), "node").text,
                           fm_text_seconds(deadline).text, members_drawn(a));
        if (!a->roster.arrival)
            return FM_OK;
        a->now = fmax(a->now + deadline / GATHERING_STEPS, nextafter(a->now, INFINITY));
    }
}

static fm_status note_who_missed(fm_aggregator *a, fm_error *error)
{
    for (size_t i = 0; i < a->queue.count; i++) {
        fm_rejection why = {0};
        if (fm_queue_missed(&why, &a->queue, i)) {
            fm_ledger_add_rejection(&a->ledger, &why);
            fm_buffer_append(&a->missed, &a->queue.members[i], sizeof(fm_member));
        }
    }

    FM_TRY(fm_buffer_check(&a->missed, error));
    if (a->queue.done < a->queue.count)
        qsort(a->missed.data, a->missed.size / sizeof(fm_member), sizeof(fm_member),
              fm_member_compare);
    return FM_OK;
}

static bool has_missed(const fm_aggregator *a, fm_member member)
{
    return a->missed.size > 0 && bsearch(&member, a->missed.data, a->missed.size / sizeof member,
                                         sizeof member, fm_member_compare);
}

/* Leaves the round with the rest of the first `count` members. */
static void drop_who_missed(fm_aggregator *a, size_t count)
{
    fm_member *members = a->members.data;
    a->round.member_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!has_missed(a, members[i]))
            members[a->round.member_count++] = members[i];
}

static fm_status next_exchange(fm_aggregator *a, fm_error *error)
{
    FM_TRY(a->algorithm->close(a->half, error));
    drop_who_missed(a, a->round.member_count);
    a->round.exchanges++;
    return open_exchange(a, error);
}

static void skip_round(fm_aggregator *a)
{
    a->ledger.report.participants = 0;
    a->round.exchanges++;
    a->exchange = (fm_exchange){0};
}

/* Of the engine's own tasks: the global model, unless nodes are judged by local ones. */
static fm_bytes payload_to_judge(const fm_aggregator *a)
{
    return a->experiment->plan.local == FM_NO_LOCAL
               ? fm_state_read(a->context.state, FM_STATE_MODEL)
               : (fm_bytes){0};
}

static fm_status open_own_queue(fm_aggregator *a, fm_error *error)
{
    return open_queue(a, (fm_queue_terms){.wanted = SIZE_MAX, .quorum = all_or_none(a)}, error);
}

/*
 * The round's members are done with, so their buffer takes the nodes of the backlog. In a
 * simulation this is the researcher's measurement and not the nodes' work, so it takes no virtual
 * time.
 */
static fm_status open_evaluation(fm_aggregator *a, fm_error *error)
{
    size_t count;
    const fm_backlog_entry *entries = fm_backlog_list(&a->backlog, &count);
    FM_TRY(fm_buffer_resize(&a->members, count * sizeof(fm_member), error));

    fm_member *members = a->members.data;
    a->phase = FM_EVALUATING;
    a->exchange = (fm_exchange){FM_TASK_EVALUATE, members, .payload = payload_to_judge(a)};

    for (size_t i = 0; i < count; i++) {
        const fm_member member = entries[i].member;
        for (size_t held = 0; held < entries[i].held_count; held++)
            fm_ledger_add_metric(&a->ledger, (fm_metric){member.node, NAN, entries[i].held[held]});
        if (!has_missed(a, member) &&
            fm_roster_expects(&a->roster, a->experiment, member.node, a->now))
            members[a->exchange.member_count++] = member;
    }

    /* In a run that is extended, the next evaluation must find what an unbroken run's would. */
    if (fm_experiment_evaluates_regularly(a->experiment, a->round.number))
        fm_backlog_clear(&a->backlog);
    return open_own_queue(a, error);
}

/* For every node that is there, drawn or not. */
static fm_status open_tuning(fm_aggregator *a, fm_error *error)
{
    fm_random unused = {0};
    FM_TRY(fm_roster_toss(&a->members, &a->roster, a->experiment, &unused, 1, a->now, error));
    drop_who_missed(a, members_drawn(a));

    a->phase = FM_TUNING;
    a->round.exchanges++;
    a->exchange = (fm_exchange){FM_TASK_TUNE, a->members.data, a->round.member_count,
                                .payload = payload_to_judge(a)};
    return open_own_queue(a, error);
}

static void test_global_model(fm_aggregator *a)
{
    if (!fm_plan_has_global(&a->experiment->plan) || a->context.test->rows == 0)
        return;

    const fm_score score = a->algorithm->test(a->half);
    fm_ledger_add_metric(&a->ledger, (fm_metric){0, NAN, score});
    if (fm_score_merit(score) > a->best_merit) {
        a->best_merit = fm_score_merit(score);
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
            : fm_round_pool(report, fm_plan_own_role(&a->experiment->plan), FM_HOLDOUT));
}

static fm_status close_ledger(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(fm_ledger_close(&a->ledger, error));
    a->ledger.report.virtual_seconds = a->roster.arrival ? a->now - a->began : NAN;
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

static fm_status finish_round(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    if (a->phase >= FM_EVALUATING)
        test_global_model(a);
    FM_TRY(close_round(report, a, error));
    follow_scores(a);
    return FM_OK;
}

/* The round's first rejection, in front of what the error says. */
static void blame(fm_error *error, const fm_aggregator *a, const char *what)
{
    const fm_rejection *first = a->ledger.report.rejections;
    const fm_error advice = *error;
    fm_error_set(error, "round %zu: %s (node %zu%s%s: %s); %s", a->round.number, what, first->node,
                 *first->tensor ? ", tensor " : "", first->tensor, first->reason, advice.message);
}

/* Under privacy a node may be drawn alone, and an end would tell what it had sent. */
static bool has_diverged(const fm_aggregator *a)
{
    const fm_queue *queue = &a->queue;
    return !is_private(a) && a->phase == FM_EXCHANGING && a->merged == 0 &&
           queue->done == queue->count && queue->counted < queue->done;
}

static fm_status fail_diverged(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    FM_TRY(close_round(report, a, error));
    fm_error_set(error, "training has diverged, so lower lr.base or set train.clip");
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

/* Once the algorithm has no more to ask. */
static fm_status conclude(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    return fm_experiment_evaluates(a->experiment, a->round.number) ? open_evaluation(a, error)
                                                                   : finish_round(report, a, error);
}

static bool tunes_next(const fm_aggregator *a)
{
    return a->phase == FM_EVALUATING && a->round.number == a->experiment->rounds &&
           a->experiment->finetune.epochs > 0;
}

/* Moves on from an exchange that is over, to the next one or to the round's end. */
static fm_status move_on(const fm_round_report **report, fm_aggregator *a, fm_error *error)
{
    a->now = fm_queue_time(&a->queue, a->now);
    FM_TRY(note_who_missed(a, error));
    if (has_diverged(a))
        return fail_diverged(report, a, error);

    const bool is_short = a->queue.counted < a->queue.terms.quorum;
    if (is_short && (a->experiment->attendance.if_short == FM_STOP_RUN ||
                     a->exchange.audience == FM_THE_SHARDS))
        return fail_short(report, a, error);

    if (a->phase >= FM_EVALUATING)
        return tunes_next(a) ? open_tuning(a, error) : finish_round(report, a, error);
    if (is_short)
        skip_round(a);
    if (a->exchange.task != FM_TASK_NONE)
        return next_exchange(a, error);
    if (!is_private(a) || !a->context.is_deployed)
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
    if (a->phase == FM_GATHERING)
        FM_TRY(gather(a, error));

    while (a->phase >= FM_EXCHANGING && fm_queue_is_over(&a->queue, a->now))
        FM_TRY(move_on(report, a, error));
    return FM_OK;
}
