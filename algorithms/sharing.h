/*
 * The part of the global model that nodes share, laid out as a network's weights are, without the
 * tensors that stay private. This is all that the aggregator holds, and all that travels.
 */
#ifndef FM_ALGORITHMS_SHARING_H
#define FM_ALGORITHMS_SHARING_H

#include "base/thread.h"
#include "models/network.h"

#include <fedmeme/algorithm.h>

enum {
    FM_SPAN_FLOATS = 1 << 13
};

/* At most FM_SPAN_FLOATS of one tensor: the unit of work in a merge, on any number of threads. */
typedef struct fm_span {
    const fm_tensor *tensor;
    size_t offset;
    size_t count;
} fm_span;

typedef struct fm_sharing {
    fm_tensor *tensors;
    size_t *origins; /* of each tensor, in the network's weights */
    size_t tensor_count;
    size_t size;       /* in floats, with padding */
    size_t parameters; /* the numbers that are not statistics */
    size_t statistics;
    size_t head_layer; /* the place in the network's stack where the head starts */

    fm_span *spans;
    size_t span_count;
} fm_sharing;

/* Refuses a plan that keeps all of the network private, or names layers that it does not have. */
FM_CHECKED fm_status fm_sharing_make(fm_sharing *sharing, fm_arena *arena,
                                     const fm_network *network, const fm_plan *plan,
                                     fm_error *error);

/* For one of other tensors: makes room for them, and adds one, whose offset becomes its origin. */
FM_CHECKED fm_status fm_sharing_open(fm_sharing *sharing, fm_arena *arena, size_t tensors,
                                     size_t values, fm_error *error);
void fm_sharing_add(fm_sharing *sharing, const fm_tensor *original);

static inline size_t fm_sharing_bytes(const fm_sharing *sharing)
{
    return sharing->size * sizeof(float);
}

/* From the network's layout, and into it. */
void fm_sharing_gather(float *shared, const fm_sharing *sharing, const float *weights);
void fm_sharing_scatter(float *weights, const fm_sharing *sharing, const float *shared);

/* The squared Euclidean distance between the parameters of two models. */
double fm_sharing_gap(const fm_sharing *sharing, const float *a, const float *b);

/* Such a model would be finite, and yet answer NaN to everything. */
bool fm_span_has_negative_variance(fm_span span, const float *model);

/* Runs `job` for each span's index; on `pool` only if the model is large enough to gain by that. */
void fm_sharing_run(const fm_sharing *sharing, fm_pool *pool, fm_job *job, void *context);

#endif
