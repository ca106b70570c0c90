/*
 * What the aggregator, the workers and the shards say to each other. A round goes:
 *
 *     seed                  in round 1: the shards get the first weights
 *     train                 each worker pulls, trains and pushes
 *     merge                 the shards hear whose pushes count; again, if one had to refuse any
 *     flush, settle, adopt  in the last round, between replicas (replica.h)
 *     gather                in an evaluated round: the shards send what they hold
 *
 * Version r of the model is the one that round r starts from. A shard leaves each in a box at its
 * own office, stamped r, in a slot that the aggregator has found to be free. A push is the worker's
 * meme, or the shard's portion of it, stamped with the round of its task.
 */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_ORDERS_H
#define FM_ALGORITHMS_ROUTES_SERVERS_ORDERS_H

#include "algorithms/algorithm.h"

enum {
    FM_TASK_SEED = FM_TASK_OWN,
    FM_TASK_MERGE,
    FM_TASK_FLUSH,
    FM_TASK_SETTLE,
    FM_TASK_ADOPT,
    FM_TASK_GATHER,
};

/* A worker's task is the u32 slot to pull from, and its update the u32 steps that it took. */
enum {
    FM_WORKER_PAYLOAD_BYTES = 4
};

/* One of a round's members. */
typedef struct fm_push {
    fm_member member;
    size_t round; /* of its task; 0 if it has no push that counts */
    size_t slot;  /* of the version that it pulled */
    size_t steps; /* which only the aggregator knows */
} fm_push;

/* Any task of a shard. */
typedef struct fm_shard_order {
    size_t slot;      /* for the version that comes of it */
    size_t allowance; /* the bytes that a replica may have spent on reconciling by the end of it */
    bool is_last;     /* round */

    /* To seed, the model. To merge, each tensor's magnitude, so that all pieces get one scale. */
    fm_bytes floats;
    fm_list pushes; /* of fm_push, in the members' order */
} fm_shard_order;

/* Replaces what `out` holds. */
FM_CHECKED fm_status fm_shard_order_write(fm_buffer *out, const fm_shard_order *order,
                                          fm_error *error);

/* Refuses one that does not fit the experiment. `order` points into `payload` and `pushes`. */
FM_CHECKED fm_status fm_shard_order_read(fm_shard_order *order, fm_buffer *pushes,
                                         const fm_work *work, fm_error *error);

size_t fm_shard_order_most_bytes(const fm_setup *setup);

/*
 * A shard answers `gather` with the portion that it owns, and then its replica if it has one. Its
 * other answers are its f32 magnitude of each tensor, and then a veto for each push that it
 * refused.
 */
void fm_put_veto(fm_buffer *buffer, const fm_rejection *veto);
void fm_get_veto(fm_reader *reader, fm_rejection *veto);

static inline size_t fm_magnitude_bytes(const fm_setup *setup)
{
    return setup->sharing.tensor_count * sizeof(float);
}

static inline size_t fm_most_pushes(const fm_experiment *experiment)
{
    return experiment->nodes_per_round + experiment->attendance.extra;
}

/* The party that a shard is. */
static inline size_t fm_shard_party(const fm_experiment *experiment, size_t shard)
{
    return experiment->nodes + 1 + shard;
}

#endif
