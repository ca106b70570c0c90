/* Which shard has which values of the model. Shards count from 0 here. */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_LAYOUT_H
#define FM_ALGORITHMS_ROUTES_SERVERS_LAYOUT_H

#include "algorithms/setup.h"

/*
 * A slice of each table, laid out as a small model, so that a merge can work on it. Its tensors are
 * pieces of the shared ones, and their origins are in the shared layout.
 */
typedef struct fm_portion {
    fm_sharing pieces;
    size_t *wholes; /* for each piece, the index of its tensor */
} fm_portion;

typedef struct fm_layout {
    size_t shards;
    fm_portion *owned;      /* by shard; together they have each value once */
    fm_portion *replica;    /* all of the model, if each shard holds that; otherwise NULL */
    fm_part *optimizers;    /* by tensor */
    size_t optimizer_slots; /* the most that one of them has */
    size_t pull_bytes;      /* and as many in a push */
    size_t largest_bytes;   /* of a portion that a shard holds */
} fm_layout;

/* Cuts the dense ones of `tables`, and leaves the layout in `setup`. */
FM_CHECKED fm_status fm_layout_make(fm_setup *setup, fm_list tables, fm_error *error);

static inline const fm_layout *fm_layout_of(const fm_setup *setup)
{
    return setup->route;
}

/* What a shard's workers pull from it, and push to it. */
static inline const fm_portion *fm_layout_held(const fm_layout *layout, size_t shard)
{
    return layout->replica ? layout->replica : &layout->owned[shard];
}

/* Nodes are dealt to replicas in turn. */
static inline bool fm_layout_serves(const fm_layout *layout, size_t shard, size_t node)
{
    return !layout->replica || (node - 1) % layout->shards == shard;
}

static inline size_t fm_portion_bytes(const fm_portion *portion)
{
    return fm_sharing_bytes(&portion->pieces);
}

/* Out of a model in the shared layout, and into it. Neither touches any padding. */
void fm_portion_cut(float *values, const fm_portion *portion, const float *model);
void fm_portion_paste(float *model, const fm_portion *portion, const float *values);

/* Cuts into `out`, with zeros for padding. */
FM_CHECKED fm_status fm_portion_copy(fm_buffer *out, const fm_portion *portion, const float *model,
                                     fm_error *error);

#endif
