/* Sorting the aggregator's tasks by payload and by rank, so that a rank gets a payload once. */
#ifndef FM_SIM_RANKS_DISPATCH_H
#define FM_SIM_RANKS_DISPATCH_H

#include "aggregator/aggregator.h"
#include "sim/ranks/cluster.h"
#include "sim/ranks/slices.h"

/* Starts as {0}. */
typedef struct fm_dispatch {
    fm_cluster *cluster;
    const fm_slices *slices;
    fm_task_key *held; /* for each rank, of the last payload that it was sent */
    fm_buffer head;
} fm_dispatch;

FM_CHECKED fm_status fm_dispatch_open(fm_dispatch *dispatch, fm_cluster *cluster,
                                      const fm_slices *slices, fm_error *error);
void fm_dispatch_cleanup(fm_dispatch *dispatch);

/* Sends all tasks that wait. Each rank gets those with one payload in the aggregator's order. */
FM_CHECKED fm_status fm_dispatch_tasks(fm_dispatch *dispatch, fm_aggregator *aggregator,
                                       fm_error *error);

#endif
