/*
 * Rank 0's records, as the shelf of every rank's store. All state is thus in one database, under
 * its node's number, and a run can go on with any number of ranks.
 *
 * Most loads find nothing, as in a node's first round. So a rank keeps marks, one bit for each node
 * or box that may have been saved, and asks only about those.
 */
#ifndef FM_SIM_RANKS_DEPOT_H
#define FM_SIM_RANKS_DEPOT_H

#include "node/store.h"
#include "sim/ranks/cluster.h"

/* On rank 0: the marks that a run among so many parties starts or goes on with. */
FM_CHECKED fm_status fm_depot_mark(fm_buffer *marks, fm_recorder *recorder, size_t parties,
                                   fm_error *error);

/* On rank 0: answers a SAVE or a LOAD. */
FM_CHECKED fm_status fm_depot_serve(fm_cluster *cluster, fm_recorder *recorder,
                                    const fm_packet *call, fm_error *error);

/* Its owner cleans up the marks. */
typedef struct fm_depot {
    fm_cluster *cluster;
    fm_buffer marks;
} fm_depot;

fm_shelf fm_depot_shelf(fm_depot *depot);

#endif
