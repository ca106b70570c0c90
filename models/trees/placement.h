/* Which rows are in which leaf of a tree that is growing. */
#ifndef FM_MODELS_TREES_PLACEMENT_H
#define FM_MODELS_TREES_PLACEMENT_H

#include "base/random.h"
#include "models/trees/grove.h"

/* The rows that a tree is grown on: each by the chance `share`. */
typedef struct fm_bag {
    double share;
    fm_random random;
} fm_bag;

#define FM_ALL_ROWS ((fm_bag){.share = 1})

/* A run of the rows, as the placement has them in order. */
typedef struct fm_run_of_rows {
    uint32_t first;
    uint32_t count;
} fm_run_of_rows;

/* Starts as {0}. */
typedef struct fm_placement {
    fm_bag bag;
    fm_buffer cuts;   /* of fm_cut: those that it has made */
    fm_buffer leaves; /* of fm_run_of_rows; none before it has begun */
    fm_buffer order;  /* of uint32_t: each leaf's rows, rising */
    fm_buffer spare;
} fm_placement;

void fm_placement_cleanup(fm_placement *placement);

/* The cuts of a tree, which lie `stride` bytes apart. */
typedef struct fm_cuts {
    const void *first;
    size_t stride;
    size_t count;
} fm_cuts;

static inline const fm_cut *fm_cuts_at(fm_cuts cuts, size_t index)
{
    return (const void *)((const char *)cuts.first + index * cuts.stride);
}

/* Places the bag's rows by `cuts`. If it has made their first ones, it only makes the rest. */
FM_CHECKED fm_status fm_placement_follow(fm_placement *placement, const fm_binned *binned,
                                         fm_bag bag, fm_cuts cuts, fm_error *error);

/* For when the rows have other bins. */
void fm_placement_forget(fm_placement *placement);

static inline fm_run_of_rows fm_placement_leaf(const fm_placement *placement, size_t leaf)
{
    return ((const fm_run_of_rows *)placement->leaves.data)[leaf];
}

static inline const uint32_t *fm_placement_rows(const fm_placement *placement, size_t leaf)
{
    return (const uint32_t *)placement->order.data + fm_placement_leaf(placement, leaf).first;
}

#endif
