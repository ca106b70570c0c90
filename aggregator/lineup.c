/* Who takes part in a round, whom each exchange waits for, and what becomes of the others. */
#include "aggregator/machine.h"

#include "algorithms/asynchrony.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

/* The records know it too, and count such a rejection as no update. */
static const char UNSCORED[] = "unscored:";

/* A virtual clock waits for a quorum in so many steps to the deadline. */
static const double GATHERING_STEPS = 256;

/* A quorum, where the number of updates does not decide whether a round counts. */
static size_t all_or_none(const fm_experiment *experiment)
{
    return experiment->attendance.quorum == FM_QUORUM_ALL ? SIZE_MAX : 0;
}

fm_lineup fm_lineup_of(const fm_experiment *experiment, bool is_deployed)
{
    const size_t wanted = fm_asynchrony_buffer(experiment);
    const size_t quorum = fm_min(experiment->attendance.quorum, wanted);
    if (fm_privacy_is_on(&experiment->privacy))
        return (fm_lineup){quorum, SIZE_MAX, all_or_none(experiment), .by_chance = true,
                           .seals = is_deployed};
    return (fm_lineup){quorum, wanted, quorum, .carries_over = fm_asynchrony_is_on(experiment)};
}

static size_t count_of(const fm_buffer *members)
{
    return members->size / sizeof(fm_member);
}

static void sort(fm_buffer *members)
{
    if (members->size > 0)
        qsort(members->data, count_of(members), sizeof(fm_member), fm_member_compare);
}

static bool is_expected(const fm_aggregator *a, size_t node)
{
    return fm_roster_expects(&a->roster, a->experiment, node, a->now);
}

void fm_lineup_recall(fm_aggregator *a)
{
    fm_buffer_clear(&a->laggards.nodes);
}

/* A node without rows would answer at once, and win every race with nothing. Gossip needs it. */
static bool may_be_drawn(const void *aggregator, fm_member member)
{
    const fm_aggregator *a = aggregator;
    if (a->lineup.carries_over)
        return member.rows > 0 && !fm_laggards_find(&a->laggards, member.node);
    return member.rows > 0 || a->experiment->attendance.extra == 0 ||
           a->experiment->nodes_keep_memes;
}

/* The laggards, and as many more as make up a round. */
static fm_status draw(fm_aggregator *a, fm_error *error)
{
    const fm_laggard *laggards = a->laggards.nodes.data;
    const size_t busy = fm_laggards_count(&a->laggards);
    const size_t places = a->experiment->nodes_per_round + a->experiment->attendance.extra;

    const fm_draw terms = {places - fm_min(busy, places), a->round.number, a->now, may_be_drawn, a};
    FM_TRY(fm_roster_draw(&a->members, &a->roster, a->experiment, terms, error));
    for (size_t i = 0; i < busy; i++)
        fm_buffer_append(&a->members, &laggards[i].member, sizeof(fm_member));
    FM_TRY(fm_buffer_check(&a->members, error));

    sort(&a->members);
    return fm_laggards_rounds(&a->round.awaited, &a->laggards, error);
}

static fm_status toss(fm_aggregator *a, fm_error *error)
{
    fm_entropy entropy = {0};
    fm_random random = fm_random_stream(a->experiment->seed, FM_FOR_SAMPLING, 0, a->round.number);
    random.entropy = a->context.is_deployed ? &entropy : NULL;
    return fm_roster_toss(&a->members, &a->roster, a->experiment, &random,
                          fm_experiment_chance(a->experiment), a->now, error);
}

fm_status fm_lineup_gather(bool *gathered, fm_aggregator *a, fm_error *error)
{
    const double deadline = a->experiment->attendance.deadline;
    for (;;) {
        FM_TRY(draw(a, error));
        *gathered = count_of(&a->members) >= a->lineup.to_begin;
        if (*gathered)
            break;

        if (a->now >= a->began + deadline || !a->roster.is_present)
            return FM_FAIL(error,
                           "round %zu needs %s, and after %s it has %zu; bring nodes back, or "
                           "change attendance.quorum or attendance.deadline",
                           a->round.number, fm_text_amount(a->lineup.to_begin, "node").text,
                           fm_text_seconds(a->now - a->began).text, count_of(&a->members));
        if (!a->roster.arrival)
            return FM_OK;
        a->now = fmax(a->now + deadline / GATHERING_STEPS, nextafter(a->now, INFINITY));
    }

    /* Then the draw has only shown that there are nodes to draw from. */
    if (a->lineup.by_chance)
        FM_TRY(toss(a, error));
    a->round.members = a->members.data;
    a->round.member_count = count_of(&a->members);
    return FM_OK;
}

static bool is_training(const fm_aggregator *a)
{
    return a->exchange.task == FM_TASK_TRAIN && a->exchange.audience == FM_THE_DRAWN;
}

/* A turn must succeed only if the round could not have its quorum otherwise. */
static size_t quorum_of(const fm_aggregator *a)
{
    if (a->exchange.audience != FM_THE_NEXT)
        return a->lineup.quorum - fm_min(a->exchange.counted, a->lineup.quorum);
    return a->ledger.report.participants + a->exchange.turns_left < a->lineup.quorum;
}

static fm_queue_terms terms_of(const fm_aggregator *a)
{
    if (a->exchange.audience == FM_THE_SHARDS)
        return (fm_queue_terms){.wanted = SIZE_MAX, .quorum = SIZE_MAX};
    if (a->exchange.audience == FM_THE_MEASURED || a->phase != FM_EXCHANGING)
        return (fm_queue_terms){.wanted = SIZE_MAX, .quorum = all_or_none(a->experiment)};

    return (fm_queue_terms){
        .wanted = a->lineup.wanted,
        .quorum = quorum_of(a),
        .foreseen = !fm_aggregator_has_strangers(a),
        .timetable = a->roster.arrival ? &a->roster : NULL,
        .laggards = is_training(a) ? &a->laggards : NULL,
    };
}

/* A timetable knows by itself who has gone. */
static void excuse_absent(fm_aggregator *a)
{
    const bool may_leave = fm_aggregator_has_strangers(a) && a->exchange.audience != FM_THE_SHARDS;
    for (size_t i = 0; may_leave && i < a->exchange.member_count; i++)
        if (!is_expected(a, a->exchange.members[i].node))
            fm_queue_excuse(&a->queue, a->exchange.members[i].node, true);
}

fm_status fm_lineup_open(fm_aggregator *a, fm_error *error)
{
    a->edition = (fm_edition){{.round = a->round.number, .exchange = a->round.exchanges},
                              a->ledger.report.rate,
                              a->now,
                              a->exchange.payload};
    if (fm_aggregator_has_strangers(a))
        FM_TRY(fm_fingerprint(&a->edition.key.basis, a->edition.payload, error));

    fm_queue_terms terms = terms_of(a);
    terms.edition = a->edition;
    terms.deadline = a->now + a->experiment->attendance.deadline;
    terms.cost = a->exchange.cost;
    terms.half = a->half;

    a->merged = 0;
    a->staleness = 0;
    FM_TRY(fm_queue_open(&a->queue, &a->exchange, terms, a->context.setup, error));

    excuse_absent(a);
    return FM_OK;
}

void fm_lineup_review(fm_aggregator *a)
{
    if (a->lineup.carries_over)
        excuse_absent(a);
}

/*
 * Whether a task that is cut short is of no use to the next round either, and if so, why. That is
 * settled in this one, so that it has been committed before the node gets another task.
 */
static bool is_overdue(fm_rejection *why, const fm_aggregator *a, size_t node)
{
    const fm_edition edition = fm_queue_edition(&a->queue, node);
    const size_t bound = fm_asynchrony_bound(a->experiment);
    const double deadline = a->experiment->attendance.deadline;

    *why = (fm_rejection){.node = node};
    if (!is_expected(a, node))
        fm_reject(why, "", "left before it answered");
    else if (a->round.number - edition.key.round >= bound)
        fm_reject(why, "", "late: its task is of round %zu, and max_staleness is %zu",
                  edition.key.round, bound);
    else if (a->now > edition.set_at + deadline)
        fm_reject(why, "", "late: no answer within the deadline of %s",
                  fm_text_seconds(deadline).text);
    return *why->reason;
}

static bool may_train_on(const fm_aggregator *a, size_t index)
{
    return a->lineup.carries_over && is_training(a) && fm_queue_was_cut_short(&a->queue, index);
}

static bool has_missed(const fm_aggregator *a, size_t node)
{
    return a->missed.size > 0 &&
           bsearch(&(fm_member){.node = node}, a->missed.data, count_of(&a->missed),
                   sizeof(fm_member), fm_member_compare);
}

/* Makes laggards of those that train on, and of no others. */
static fm_status carry_over(fm_aggregator *a, fm_error *error)
{
    FM_OWNED(fm_buffer) next = {0};
    size_t slot = SIZE_MAX;

    for (size_t i = 0; i < a->queue.count; i++) {
        const fm_member member = a->queue.members[i];
        const fm_laggard *old = fm_laggards_find(&a->laggards, member.node);
        if (!may_train_on(a, i) || has_missed(a, member.node))
            continue;

        if (!old && slot == SIZE_MAX)
            FM_TRY(fm_laggards_shelve(&slot, &a->laggards, a->edition, error));
        const fm_laggard laggard = {member, old ? old->slot : slot,
                                    fm_queue_is_out(&a->queue, member.node)};
        fm_buffer_append(&next, &laggard, sizeof laggard);
    }

    FM_TRY(fm_buffer_check(&next, error));
    FM_TRY(fm_buffer_assign(&a->laggards.nodes, fm_buffer_bytes(&next), error));
    a->ledger.report.staleness = a->merged > 0 ? (double)a->staleness / (double)a->merged : NAN;
    return fm_laggards_rounds(&a->round.awaited, &a->laggards, error);
}

bool fm_rejection_is_of_score(const fm_rejection *rejection)
{
    return strncmp(rejection->reason, UNSCORED, strlen(UNSCORED)) == 0;
}

static void note_miss(fm_aggregator *a, const fm_rejection *why)
{
    fm_rejection of_score = {.node = why->node};
    fm_reject(&of_score, "", "%s %s; only its score is lost, and no update", UNSCORED, why->reason);
    fm_ledger_add_rejection(&a->ledger, a->phase >= FM_EVALUATING ? &of_score : why);
}

fm_status fm_lineup_close(fm_aggregator *a, fm_error *error)
{
    const size_t missed_before = a->missed.size;
    for (size_t i = 0; i < a->queue.count; i++) {
        fm_rejection why = {0};
        if (may_train_on(a, i) ? is_overdue(&why, a, a->queue.members[i].node)
                               : fm_queue_missed(&why, &a->queue, i)) {
            note_miss(a, &why);
            fm_buffer_append(&a->missed, &a->queue.members[i], sizeof(fm_member));
        }
    }

    FM_TRY(fm_buffer_check(&a->missed, error));
    if (a->missed.size > missed_before)
        sort(&a->missed);
    return a->lineup.carries_over && is_training(a) ? carry_over(a, error) : FM_OK;
}

void fm_lineup_thin_out(fm_aggregator *a)
{
    fm_member *members = a->members.data;
    const size_t count = a->round.member_count;
    const bool has_trained = is_training(a);
    if (a->queue.done == a->queue.count)
        return;

    a->round.member_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!has_missed(a, members[i].node) &&
            !(has_trained && fm_laggards_find(&a->laggards, members[i].node)))
            members[a->round.member_count++] = members[i];
}

bool fm_lineup_may_tune(const fm_aggregator *a, size_t node)
{
    return fm_aggregator_has_strangers(a) ? fm_lineup_is_free(a, node) : is_expected(a, node);
}

bool fm_lineup_is_free(const fm_aggregator *a, size_t node)
{
    /* A simulated laggard does its task only in the round in which that counts. */
    return !has_missed(a, node) && is_expected(a, node) &&
           !(fm_aggregator_has_strangers(a) && fm_laggards_find(&a->laggards, node));
}
