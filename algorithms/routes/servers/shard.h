/*
 * A shard's tasks (orders.h).
 *
 * Its state has two versions of what it holds: the one that this round started from, and the next.
 * A merge always makes the second from the first. So it can be asked for again, also with other
 * pushes, as after a veto or by an aggregator that has restarted, and no round is applied twice.
 */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_SHARD_H
#define FM_ALGORITHMS_ROUTES_SERVERS_SHARD_H

#include "algorithms/routes/servers/layout.h"
#include "algorithms/routes/servers/orders.h"

/* Starts as {0}. */
typedef struct fm_shard_desk {
    fm_buffer pushes;
    fm_buffer members;
    fm_buffer magnitudes;
    fm_buffer letter;
    fm_buffer start;
    fm_buffer values;
    fm_buffer step;
    fm_buffer vetoes;
    fm_buffer answer;
} fm_shard_desk;

void fm_shard_desk_cleanup(fm_shard_desk *desk);

/* A shard during one task. */
typedef struct fm_shard {
    fm_work *work;
    fm_shard_desk *desk;
    const fm_layout *layout;
    size_t index;
    const fm_portion *held;
    fm_shard_order order;

    /* In the version that it works on: */
    float *model;
    float *optimizer; /* for each piece, [slots][its size] */
    void *books;      /* a replica's */
} fm_shard;

FM_CHECKED fm_status fm_shard_perform(fm_shard_desk *desk, fm_work *work, fm_error *error);
fm_needs fm_shard_needs(const fm_setup *setup, size_t party);

/* Moves the model by the order's pushes, and adds to the desk's vetoes those that it refuses. */
FM_CHECKED fm_status fm_shard_merge(const fm_shard *shard, fm_error *error);

#endif
