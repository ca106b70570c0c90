/*
 * Which rank hosts which party. A rank has one run of nodes, so that neighbours in a ring mostly
 * share a rank, and the runs hold about equal work. Shards are dealt out in turn.
 */
#ifndef FM_SIM_RANKS_SLICES_H
#define FM_SIM_RANKS_SLICES_H

#include "algorithms/algorithm.h"
#include "protocol/message.h"

/* Starts as {0}. */
typedef struct fm_slices {
    size_t ranks;
    size_t *ends; /* the last node of each rank, or of those before it */
} fm_slices;

FM_CHECKED fm_status fm_slices_cut(fm_slices *slices, size_t ranks, const fm_setup *setup,
                                   const fm_partition *partition, fm_error *error);
void fm_slices_cleanup(fm_slices *slices);

/* May be empty. */
fm_node_range fm_slices_nodes(const fm_slices *slices, size_t rank);

static inline bool fm_slices_is_shard(const fm_slices *slices, size_t party)
{
    return party > slices->ends[slices->ranks - 1];
}

size_t fm_slices_owner(const fm_slices *slices, size_t party);

#endif
