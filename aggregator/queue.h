/* The tasks of one exchange: which are waiting, which are out, and which are done. */
#ifndef FM_AGGREGATOR_QUEUE_H
#define FM_AGGREGATOR_QUEUE_H

#include "algorithms/algorithm.h"
#include "protocol/message.h"

/* Starts as {0}. */
typedef struct fm_queue {
    const fm_member *members;
    size_t count;
    size_t done;
    size_t first_waiting; /* in the order */
    fm_buffer order;
    fm_buffer stages;
} fm_queue;

/* Borrows `members`, in rising order. The longest tasks go first, so that cores end together. */
FM_CHECKED fm_status fm_queue_open(fm_queue *queue, const fm_member *members, size_t count,
                                   const fm_setup *setup, fm_error *error);
void fm_queue_cleanup(fm_queue *queue);

/* The next waiting task for one of the `served` nodes, which is then out; or NULL. */
const fm_member *fm_queue_take(fm_queue *queue, fm_node_range served);

/* Marks the node's task as done. NULL if it has none out, so that no update counts twice. */
const fm_member *fm_queue_finish(fm_queue *queue, size_t node);

#endif
