#include "aggregator/queue.h"

#include <stdlib.h>

typedef enum stage {
    WAITING = 0,
    OUT,
    DONE,
} stage;

typedef struct ticket {
    stage stage;
    bool excused;
} ticket;

typedef struct turn {
    double arrival;
    size_t round;
    double urgency;
    size_t member;
} turn;

static int earliest_then_most_urgent(const void *a, const void *b)
{
    const turn *left = a;
    const turn *right = b;
    if (left->arrival != right->arrival)
        return left->arrival < right->arrival ? -1 : 1;
    if (left->round != right->round)
        return fm_compare(left->round, right->round);
    if (left->urgency != right->urgency)
        return left->urgency > right->urgency ? -1 : 1;
    return fm_compare(left->member, right->member);
}

static fm_cost cost_of(const fm_queue_terms *terms, const fm_setup *setup, fm_member member)
{
    if (terms->cost)
        return terms->cost(terms->half, member);

    const fm_needs needs = fm_halves_of(setup->experiment)->node->needs(setup, member);
    return (fm_cost){needs.flops, .bytes_up = needs.update};
}

static const fm_laggard *laggard_of(const fm_queue *queue, size_t node)
{
    return queue->terms.laggards ? fm_laggards_find(queue->terms.laggards, node) : NULL;
}

fm_edition fm_queue_edition(const fm_queue *queue, size_t node)
{
    const fm_laggard *laggard = laggard_of(queue, node);
    return laggard ? fm_laggards_edition(queue->terms.laggards, laggard) : queue->terms.edition;
}

static turn turn_of(const fm_queue *queue, size_t index, const fm_setup *setup)
{
    const fm_member member = queue->members[index];
    const fm_queue_terms *terms = &queue->terms;
    const fm_cost cost = cost_of(terms, setup, member);
    const fm_edition edition = fm_queue_edition(queue, member.node);
    const fm_task_key key = edition.key;

    /* Where the order decides who is left out, it must favour no node. */
    fm_random lots =
        fm_random_stream(setup->experiment->seed, FM_FOR_SAMPLING, member.node, key.round);
    const double urgency = queue->count > terms->wanted ? fm_random_uniform(&lots) : cost.flops;
    if (!terms->timetable)
        return (turn){edition.set_at, key.round, urgency, index};

    const fm_errand errand = {
        member.node,  key.round, key.exchange, cost.flops, edition.payload.size + cost.bytes_down,
        cost.bytes_up};
    return (turn){terms->timetable->arrival(terms->timetable->context, errand, edition.set_at),
                  key.round, urgency, index};
}

static ticket *ticket_at(const fm_queue *queue, size_t index)
{
    return (ticket *)queue->tickets.data + index;
}

fm_status fm_queue_open(fm_queue *queue, const fm_exchange *exchange, fm_queue_terms terms,
                        const fm_setup *setup, fm_error *error)
{
    const size_t count = exchange->member_count;
    FM_TRY(fm_buffer_resize(&queue->order, count * sizeof(turn), error));
    FM_TRY(fm_buffer_zero(&queue->tickets, count * sizeof(ticket), error));

    terms.wanted = fm_min(terms.wanted, count);
    terms.quorum = fm_min(terms.quorum, terms.wanted);
    *queue = (fm_queue){exchange->members, count, terms, .order = queue->order,
                        .tickets = queue->tickets};

    turn *order = queue->order.data;
    for (size_t i = 0; i < count; i++) {
        const fm_laggard *laggard = laggard_of(queue, queue->members[i].node);
        ticket_at(queue, i)->stage = laggard && laggard->is_out ? OUT : WAITING;
        order[i] = turn_of(queue, i, setup);
        queue->timely += order[i].arrival <= terms.deadline;
    }
    qsort(order, count, sizeof *order, earliest_then_most_urgent);
    return FM_OK;
}

void fm_queue_cleanup(fm_queue *queue)
{
    fm_buffer_cleanup(&queue->order);
    fm_buffer_cleanup(&queue->tickets);
}

/* How many tasks, from the start of the order, may be handed out. */
static size_t released(const fm_queue *queue)
{
    const size_t rejected = queue->done - queue->counted;
    return queue->terms.foreseen ? fm_min(queue->timely, queue->terms.wanted + rejected)
                                 : queue->count;
}

/* NULL for a node that is no member. */
static ticket *ticket_of(const fm_queue *queue, size_t node)
{
    if (queue->count == 0)
        return NULL;

    const fm_member *member = bsearch(&(fm_member){.node = node}, queue->members, queue->count,
                                      sizeof *member, fm_member_compare);
    return member ? ticket_at(queue, (size_t)(member - queue->members)) : NULL;
}

static const fm_member *advance(fm_queue *queue, ticket *t, stage from)
{
    if (!t || t->stage != from || queue->counted == queue->terms.wanted)
        return NULL;

    t->stage++;
    return &queue->members[t - ticket_at(queue, 0)];
}

const fm_member *fm_queue_take(fm_queue *queue, fm_node_range served)
{
    /* Every deployed node asks for itself, and must not cost a walk through all the others. */
    if (served.count == 1 && !queue->terms.foreseen)
        return advance(queue, ticket_of(queue, served.first), WAITING);

    const turn *order = queue->order.data;
    for (size_t i = queue->first_waiting; i < released(queue); i++) {
        ticket *t = ticket_at(queue, order[i].member);
        if (t->stage == WAITING && fm_node_range_has(served, queue->members[order[i].member].node))
            return advance(queue, t, WAITING);
        if (t->stage != WAITING && i == queue->first_waiting)
            queue->first_waiting++;
    }
    return NULL;
}

bool fm_queue_is_out(const fm_queue *queue, size_t node)
{
    const ticket *t = ticket_of(queue, node);
    return t && t->stage == OUT;
}

void fm_queue_excuse(fm_queue *queue, size_t node, bool excused)
{
    ticket *t = ticket_of(queue, node);
    if (t && t->stage != DONE) {
        queue->excused = queue->excused + excused - t->excused;
        t->excused = excused;
    }
}

bool fm_queue_awaits(const fm_queue *queue, size_t node)
{
    const ticket *t = ticket_of(queue, node);
    const size_t hoped_for = queue->count - queue->done - queue->excused;
    return t && t->stage != DONE &&
           (!t->excused || queue->counted + hoped_for < queue->terms.quorum);
}

const fm_member *fm_queue_finish(fm_queue *queue, size_t node)
{
    fm_queue_excuse(queue, node, false);
    const fm_member *member = advance(queue, ticket_of(queue, node), OUT);
    queue->done += member != NULL;
    return member;
}

void fm_queue_count(fm_queue *queue)
{
    queue->counted++;
}

static bool needs_no_more(const fm_queue *queue)
{
    return queue->counted == queue->terms.wanted || queue->done == queue->count ||
           (queue->done + queue->excused == queue->count && queue->counted >= queue->terms.quorum);
}

double fm_queue_time(const fm_queue *queue, double now)
{
    if (!queue->terms.timetable || queue->count == 0 || queue->done < released(queue))
        return now;
    if (!needs_no_more(queue))
        return queue->terms.deadline;
    return fmax(now, ((const turn *)queue->order.data)[queue->done - 1].arrival);
}

bool fm_queue_is_over(const fm_queue *queue, double now)
{
    if (queue->terms.timetable)
        return queue->done == released(queue);
    return needs_no_more(queue) || now >= queue->terms.deadline;
}

bool fm_queue_was_cut_short(const fm_queue *queue, size_t index)
{
    const ticket *t = ticket_at(queue, index);
    return t->stage != DONE && !t->excused && queue->counted == queue->terms.wanted;
}

bool fm_queue_missed(fm_rejection *why, const fm_queue *queue, size_t index)
{
    const ticket *t = ticket_at(queue, index);
    const fm_queue_terms *terms = &queue->terms;
    if (t->stage == DONE)
        return false;

    why->node = queue->members[index].node;
    if (t->excused)
        fm_reject(why, "", "left before it answered");
    else if (fm_queue_was_cut_short(queue, index))
        fm_reject(why, "", "late: the round already had its %s",
                  fm_text_amount(terms->wanted, "update").text);
    else
        fm_reject(why, "", "late: no answer within the deadline of %s",
                  fm_text_seconds(terms->deadline - terms->edition.set_at).text);
    return true;
}
