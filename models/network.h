/*
 * A model fitted to the shape of the data: its layers, and where everything lies. A network holds
 * no weights and is read-only, so all nodes and threads that use a model share one.
 *
 * The weights of a network are one flat array of floats. Its tensors follow each other in the order
 * of PyTorch's state_dict, each starting on a multiple of 16 floats, with zeros in between.
 */
#ifndef FM_MODELS_NETWORK_H
#define FM_MODELS_NETWORK_H

#include "base/hash.h"
#include "base/random.h"
#include "base/scale.h"
#include "base/shape.h"
#include "models/kernels/kernels.h"
#include "models/model.h"

typedef struct fm_tensor {
    const char *name; /* as in the equivalent torch.nn.Sequential: "3.weight" */
    size_t rank;
    size_t dims[4];
    size_t offset;
    size_t size;
    bool statistic; /* kept up to date by its layer, and never stepped by an optimiser */
    float start;    /* it starts uniform over start - spread .. start + spread */
    float spread;
    const char *kind; /* of its layer */
    size_t layer; /* the place of that layer in the network's stack, or of the block around it */
} fm_tensor;

/* Layers that run one after another. */
typedef struct fm_stack {
    struct fm_layer *layers;
    size_t count;
    size_t gradient_at[2]; /* two regions that the gradient bounces between on its way back */
} fm_stack;

typedef struct fm_network {
    const fm_model *model;
    fm_shape input;
    size_t classes;
    fm_scale target; /* of the label, if there is just one output; for its owner to set */

    const fm_tensor *tensors;
    size_t tensor_count;
    size_t size;       /* of the flat array, in floats */
    size_t parameters; /* the numbers that training steps */
    double flops;      /* of the products that train on one row, as their definitions count them */

    fm_stack stack;
    size_t row_floats;   /* activations and their gradients, for each row of a batch */
    size_t slice_floats; /* the most weight gradient that a layer holds at once */
    fm_arena arena;
    fm_buffer tensor_list;
} fm_network;

/* Borrows `model` for its lifetime. The message of a failure starts with the layer's path. */
FM_CHECKED fm_status fm_network_create(fm_network **out, const fm_model *model, fm_shape input,
                                       size_t classes, fm_error *error);
void fm_network_destroy(fm_network *network);
FM_DEFINE_CLEANUP(fm_network, fm_network_destroy)

static inline size_t fm_network_bytes(const fm_network *network)
{
    return network->size * sizeof(float);
}

/* PyTorch's default initialisation. */
void fm_network_initialize(float *weights, const fm_network *network, fm_random random);

/* The first tensor with a value that is not finite, or NULL. */
const fm_tensor *fm_network_diverged(const fm_network *network, const fm_kernels *kernels,
                                     const float *weights);

/* Of the tensors' bytes in order, and nothing else. */
FM_CHECKED fm_status fm_tensors_hash(fm_digest *digest, const fm_tensor *tensors, size_t count,
                                     const float *weights, fm_error *error);

#endif
