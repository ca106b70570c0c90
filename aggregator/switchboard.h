/*
 * Between callers and the aggregator, as a state machine: requests go in, and answers come out,
 * some at once and some when a poll's task has come. No I/O, and times are the caller's.
 *
 * Without a reception, the callers are the simulator's own workers. With one they are strangers
 * behind a network: each serves one node, is given its task as often as it asks, and gets and sends
 * large payloads in pieces.
 */
#ifndef FM_AGGREGATOR_SWITCHBOARD_H
#define FM_AGGREGATOR_SWITCHBOARD_H

#include "aggregator/aggregator.h"
#include "aggregator/reception.h"
#include "protocol/uploads.h"

typedef struct fm_outlet {
    fm_status (*answer)(void *context, const fm_caller *caller, const fm_message *answer,
                        fm_error *error);
    void *context;
} fm_outlet;

/* Starts with the fields up to `uploads`, and borrows what they point to. */
typedef struct fm_switchboard {
    fm_outlet outlet;
    fm_aggregator *aggregator; /* NULL until the rounds begin */
    fm_reception *reception;
    fm_uploads uploads;

    fm_buffer held;
} fm_switchboard;

FM_CHECKED fm_status fm_switchboard_take(fm_switchboard *board, const fm_caller *caller,
                                         fm_bytes request, double now, fm_error *error);

/* Ends leases, and answers the held polls that now can be, or that have waited long enough. */
FM_CHECKED fm_status fm_switchboard_dispatch(fm_switchboard *board, double now, fm_error *error);

/* The node is out of the run: it need not be waited for, nor what it was sending. */
void fm_switchboard_excuse(fm_switchboard *board, size_t node);

void fm_switchboard_cleanup(fm_switchboard *board);

#endif
