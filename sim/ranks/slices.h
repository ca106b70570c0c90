/*
 * Which rank hosts which party. The nodes are cut into a few stretches for each rank, so that
 * neighbours in a ring mostly share one. The stretches are then dealt out, the heaviest first and
 * each to the rank that has least work. Shards are dealt out in turn.
 */
#ifndef FM_SIM_RANKS_SLICES_H
#define FM_SIM_RANKS_SLICES_H

#include "algorithms/algorithm.h"

/* Starts as {0}. */
typedef struct fm_slices {
    size_t ranks;
    size_t nodes;
    struct fm_stretch *stretches; /* in the nodes' order */
    size_t stretch_count;
} fm_slices;

FM_CHECKED fm_status fm_slices_cut(fm_slices *slices, size_t ranks, const fm_setup *setup,
                                   const fm_partition *partition, fm_error *error);
void fm_slices_cleanup(fm_slices *slices);

/* How many nodes the rank has. */
size_t fm_slices_size(const fm_slices *slices, size_t rank);

size_t fm_slices_owner(const fm_slices *slices, size_t party);

#endif
