/*
 * What a kind of layer implements. A new one is an entry in layers/, and one line in model.c.
 *
 * x, y and their gradients dx and dy are [channels][height][width][rows].
 */
#ifndef FM_MODELS_LAYER_H
#define FM_MODELS_LAYER_H

#include "models/network.h"
#include "models/pass.h"

typedef struct fm_layer {
    const struct fm_layer_kind *kind;
    const void *settings;
    fm_shape in;
    fm_shape out;
    size_t tensor_at[4]; /* in the weights, in the order in which the layer added them */
    size_t tensor_count;
    size_t output_at; /* regions, for fm_pass_region */
    size_t saved_at;
    fm_stack *branches; /* layers inside this one */
    size_t branch_count;
    bool learns;           /* it, or a layer inside it, has tensors */
    bool returns_gradient; /* a layer before it learns, so that dx is wanted */
    bool sparse_dy;        /* max pooling comes after it, and hands back mostly zeros */
} fm_layer;

typedef struct fm_builder {
    fm_network *network;
    fm_error *error;
    const char *prefix; /* of the names of the current layer's tensors */
    const char *path;   /* of the current layer, for messages */
    bool located;       /* the error's message has its path */
    size_t place;       /* in the network's own stack */
} fm_builder;

/* The arrays around one layer. */
typedef struct fm_flow {
    const float *x;
    const float *y;
    const float *dy;
    float *dx; /* NULL if it is not wanted */
} fm_flow;

typedef struct fm_layer_kind {
    fm_kind kind;
    bool elementwise; /* each output depends on the input in its place alone */

    /* Checks `in`, sets `out` if that differs, and asks for tensors and regions. */
    fm_status (*build)(fm_layer *layer, fm_builder *builder);

    /* Optional: the floats of scratch that a batch of `rows` needs. */
    size_t (*scratch)(const fm_layer *layer, const fm_kernels *kernels, size_t rows);

    /* Both NULL for a layer that only gives its input another shape. */
    void (*forward)(const fm_layer *layer, const fm_pass *pass, float *y, const float *x);

    /* Makes dx from the weights as they were, and hands each tensor's gradient to the pass. */
    void (*backward)(const fm_layer *layer, const fm_pass *pass, fm_flow flow);

    /* For a layer with kinks: `forward`, but taking the branches that pass->anchor took. */
    void (*forward_anchored)(const fm_layer *layer, const fm_pass *pass, float *y, const float *x);
} fm_layer_kind;

extern const fm_layer_kind fm_layer_dense;
extern const fm_layer_kind fm_layer_conv;
extern const fm_layer_kind fm_layer_maxpool;
extern const fm_layer_kind fm_layer_avgpool;
extern const fm_layer_kind fm_layer_global_avgpool;
extern const fm_layer_kind fm_layer_relu;
extern const fm_layer_kind fm_layer_tanh;
extern const fm_layer_kind fm_layer_flatten;
extern const fm_layer_kind fm_layer_dropout;
extern const fm_layer_kind fm_layer_batchnorm;
extern const fm_layer_kind fm_layer_groupnorm;
extern const fm_layer_kind fm_layer_residual;

/* `tensor` has its name within the layer, its dimensions and how it starts. */
FM_CHECKED fm_status fm_build_tensor(fm_builder *builder, fm_layer *layer, fm_tensor tensor);

/* A weight and perhaps a bias, which start as in PyTorch's Linear and Conv2d. */
FM_CHECKED fm_status fm_build_weights(fm_builder *builder, fm_layer *layer, fm_tensor weight,
                                      bool bias);

/* A region of `floats` for each row of a batch. */
size_t fm_build_region(fm_builder *builder, size_t floats);

/* Says that the layer holds this much weight gradient at once. */
void fm_build_slice(fm_builder *builder, size_t floats);

/* Counts a product of `terms` multiplications a row, once for each pass that the layer makes. */
void fm_build_count_flops(fm_builder *builder, const fm_layer *layer, size_t terms);

/* Builds the layers of option `key` of `parent` on its input. `out` gets the shape they make. */
FM_CHECKED fm_status fm_build_branch(fm_stack *stack, fm_shape *out, fm_builder *builder,
                                     const fm_layer *parent, const char *key, fm_list layers);

FM_CHECKED fm_status fm_build_require_image(fm_builder *builder, const fm_layer *layer);

/* The floats of y, or of x, in the batch that `pass` holds. */
static inline size_t fm_layer_outputs(const fm_layer *layer, const fm_pass *pass)
{
    return fm_shape_size(layer->out) * pass->rows;
}

static inline size_t fm_layer_inputs(const fm_layer *layer, const fm_pass *pass)
{
    return fm_shape_size(layer->in) * pass->rows;
}

static inline const float *fm_layer_tensor(const fm_layer *layer, const fm_pass *pass, size_t index)
{
    return index < layer->tensor_count ? pass->weights + layer->tensor_at[index] : NULL;
}

/* Returns the stack's output, which is `x` itself if the stack computes nothing. */
const float *fm_stack_forward(const fm_stack *stack, const fm_pass *pass, const float *x);

/* Returns where dx lies, which means nothing if no layer before the stack learns. */
const float *fm_stack_backward(const fm_stack *stack, const fm_pass *pass, const float *x,
                               const float *dy);

/* Hands over the gradient of a bias, tensor `index`, that is added to each channel of y. */
void fm_layer_learn_bias(const fm_layer *layer, const fm_pass *pass, size_t index, const float *dy);

#endif
