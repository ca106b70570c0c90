/*
 * The tasks of one exchange: which are waiting, which are out, which are done, and when that is
 * enough.
 *
 * In a simulation it is known beforehand when each update would arrive: by a virtual clock, or else
 * all at once. Then only the tasks that will count are handed out: the earliest ones, and one more
 * for each that is rejected. They may really be done in any order and on any number of threads, and
 * the others cost nothing.
 */
#ifndef FM_AGGREGATOR_QUEUE_H
#define FM_AGGREGATOR_QUEUE_H

#include "aggregator/laggards.h"
#include "aggregator/roster.h"
#include "base/rejection.h"

typedef struct fm_queue_terms {
    size_t wanted; /* the updates that end it at once */
    size_t quorum; /* the fewest that will do, once no more can be expected */
    fm_edition edition;
    double deadline;
    bool foreseen; /* every task that is handed out will be answered */

    const fm_roster *timetable;  /* for a virtual clock; otherwise NULL */
    const fm_laggards *laggards; /* members with a task of another edition; may be NULL */
    fm_cost (*cost)(const void *half, fm_member member);
    const void *half;
} fm_queue_terms;

/* Starts as {0}. */
typedef struct fm_queue {
    const fm_member *members;
    size_t count;
    fm_queue_terms terms;

    size_t done;
    size_t counted; /* done, and not rejected */
    size_t excused;
    size_t timely;        /* the first so many in the order can arrive before the deadline */
    size_t first_waiting; /* in the order */
    fm_buffer order;
    fm_buffer tickets;
} fm_queue;

/*
 * Borrows the members. Of tasks that are equally early the oldest go first, and then the longest,
 * so that cores end together; but if there are more than are wanted, those draw lots.
 */
FM_CHECKED fm_status fm_queue_open(fm_queue *queue, const fm_exchange *exchange,
                                   fm_queue_terms terms, const fm_setup *setup, fm_error *error);
void fm_queue_cleanup(fm_queue *queue);

/* What the node was asked, or will be. */
fm_edition fm_queue_edition(const fm_queue *queue, size_t node);

/* The next waiting task for one of the `served` nodes, which is then out; or NULL. */
const fm_member *fm_queue_take(fm_queue *queue, fm_node_range served);

/* Whether the node has a task out. */
bool fm_queue_is_out(const fm_queue *queue, size_t node);

/* The node has left, and is waited for only if the quorum needs it. It may still take its task. */
void fm_queue_excuse(fm_queue *queue, size_t node, bool excused);

/* Whether the node's answer is still waited for. */
bool fm_queue_awaits(const fm_queue *queue, size_t node);

/* Marks the node's task as done. NULL if it has none out, so that no update counts twice. */
const fm_member *fm_queue_finish(fm_queue *queue, size_t node);

/* Says that the update of the task just finished was not rejected. */
void fm_queue_count(fm_queue *queue);

/* The time that a virtual clock has reached; on a real one, `now`. */
double fm_queue_time(const fm_queue *queue, double now);

bool fm_queue_is_over(const fm_queue *queue, double now);

/* Once it is over: whether member `index` was still at work when the others had given enough. */
bool fm_queue_was_cut_short(const fm_queue *queue, size_t index);

/* Once it is over: whether member `index` gave no update, and if so, why. */
bool fm_queue_missed(fm_rejection *why, const fm_queue *queue, size_t index);

#endif
