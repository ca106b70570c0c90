/*
 * One batch on its way through a network and back.
 *
 * On the way back a layer hands over its weight gradient in slices. Usually each slice goes
 * straight to the optimiser, while it and its weights are still in cache, and the whole gradient
 * never exists.
 */
#ifndef FM_MODELS_PASS_H
#define FM_MODELS_PASS_H

#include "models/network.h"
#include "models/optimizer.h"

/* The memory behind a pass. It belongs to a thread, starts as {0}, and only grows. */
typedef struct fm_workspace {
    fm_buffer regions;
    fm_buffer scratch;
    fm_buffer slice;
} fm_workspace;

void fm_workspace_cleanup(fm_workspace *workspace);

/* What a pass over batches of `rows` needs. */
size_t fm_workspace_bytes(const fm_network *network, const fm_kernels *kernels, size_t rows);

/* May change the gradient of the `count` weights at `offset`, which are all in one tensor. */
typedef struct fm_steering {
    void (*steer)(const void *context, size_t offset, size_t count, float *gradient);
    const void *context;
} fm_steering;

typedef struct fm_pass {
    /* Set by fm_pass_open: */
    const fm_network *network;
    const fm_kernels *kernels;
    const float *weights;
    size_t capacity;
    float *regions;
    float *scratch;
    float *slice;

    /* Set by fm_pass_open too, and narrowed by fm_pass_confine: */
    size_t first_layer;
    size_t first_weight;
    size_t end_weight;

    /* Set by the caller: */
    fm_steering steering;
    bool training;                 /* dropout drops, and normalisation uses the batch */
    fm_random random;              /* for dropout */
    float *statistics;             /* the weights again, if running statistics are to follow */
    float *gradient;               /* if set, the whole gradient is kept here, laid like weights */
    const fm_optimizer *optimizer; /* otherwise, this takes it */
    const struct fm_pass *anchor;  /* for checking gradients: see forward_anchored in layer.h */

    /* Set by fm_pass_forward: */
    size_t rows;
    const float *input;
} fm_pass;

/* Makes room for batches of up to `capacity` rows. Nothing after this allocates. */
FM_CHECKED fm_status fm_pass_open(fm_pass *pass, fm_workspace *workspace, const fm_network *network,
                                  const fm_kernels *kernels, const float *weights, size_t capacity,
                                  fm_error *error);

/* From now on only the layers from place `first` up to `end` in the network's stack learn. */
void fm_pass_confine(fm_pass *pass, size_t first, size_t end);

static inline bool fm_pass_learns(const fm_pass *pass, size_t offset)
{
    return offset >= pass->first_weight && offset < pass->end_weight;
}

/* `input` is [features][rows], and must last until the way back. Returns [classes][rows]. */
const float *fm_pass_forward(fm_pass *pass, const float *input, size_t rows);

/* From the loss's gradient with respect to what fm_pass_forward returned. */
void fm_pass_backward(const fm_pass *pass, const float *gradient);

/* For layers. A region is aligned, and holds what was asked for it times the rows. */
static inline float *fm_pass_region(const fm_pass *pass, size_t at)
{
    return pass->regions + at * pass->rows;
}

/* For layers: where to put the gradient of the weights at `offset`, before handing it over. */
static inline float *fm_pass_slice(const fm_pass *pass, size_t offset)
{
    return pass->gradient ? pass->gradient + offset : pass->slice;
}

void fm_pass_learn(const fm_pass *pass, size_t offset, size_t count);

/* Both steps at once, for a slice that is `product`. Its c, scale and keep are filled in here. */
void fm_pass_learn_product(const fm_pass *pass, size_t offset, fm_product product);

#endif
