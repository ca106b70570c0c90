/* Carries messages between a port and the aggregator, and holds the polls that must wait. */
#ifndef FM_AGGREGATOR_SWITCHBOARD_H
#define FM_AGGREGATOR_SWITCHBOARD_H

#include "aggregator/aggregator.h"
#include "protocol/transport.h"

/* Starts with its first two fields, which it borrows. */
typedef struct fm_switchboard {
    fm_port *port;
    fm_aggregator *aggregator;
    fm_buffer held;
} fm_switchboard;

/* Takes one request, if one comes within the port's short wait. */
FM_CHECKED fm_status fm_switchboard_listen(fm_switchboard *board, fm_error *error);

/* Answers the held polls that now have a task, or that have waited long enough. */
FM_CHECKED fm_status fm_switchboard_dispatch(fm_switchboard *board, fm_error *error);

/* Tells the held polls that the run has ended. */
void fm_switchboard_cleanup(fm_switchboard *board);

#endif
