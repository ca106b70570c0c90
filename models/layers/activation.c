/* The layers that treat each value by itself: relu, tanh, dropout and flatten. */
#include "models/layer.h"

#include <string.h>

static fm_status build_same(fm_layer *layer, fm_builder *builder)
{
    (void)layer;
    (void)builder;
    return FM_OK;
}

static void relu_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    pass->kernels->elements->relu(y, x, fm_layer_outputs(layer, pass));
}

static void relu_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    pass->kernels->elements->relu_gradient(flow.dx, flow.dy, flow.y, fm_layer_outputs(layer, pass));
}

static void relu_anchored(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const float *anchor = fm_pass_region(pass->anchor, layer->output_at);
    for (size_t at = 0; at < fm_layer_outputs(layer, pass); at++)
        y[at] = anchor[at] > 0 ? x[at] : 0;
}

const fm_layer_kind fm_layer_relu = {
    .kind = {.name = "relu", .help = "PyTorch's `ReLU`."},
    .elementwise = true,
    .build = build_same,
    .forward = relu_forward,
    .backward = relu_backward,
    .forward_anchored = relu_anchored,
};

static void tanh_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    pass->kernels->elements->tanh(y, x, fm_layer_outputs(layer, pass));
}

static void tanh_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    pass->kernels->elements->tanh_gradient(flow.dx, flow.dy, flow.y, fm_layer_outputs(layer, pass));
}

const fm_layer_kind fm_layer_tanh = {
    .kind = {.name = "tanh", .help = "PyTorch's `Tanh`."},
    .elementwise = true,
    .build = build_same,
    .forward = tanh_forward,
    .backward = tanh_backward,
};

typedef struct dropout_settings {
    double p;
} dropout_settings;

static const fm_option dropout_options[] = {
    {FM_OPTION(dropout_settings, p, real), .fallback = "0.5", .min = 0, .max = 1, .below_max = true,
     .help = "the chance that a value is dropped in training"},
    {0},
};

static fm_status dropout_build(fm_layer *layer, fm_builder *builder)
{
    layer->saved_at = fm_build_region(builder, fm_shape_size(layer->in));
    return FM_OK;
}

static void apply_mask(const fm_layer *layer, const fm_pass *pass, float *to, const float *from)
{
    const float *mask = fm_pass_region(pass, layer->saved_at);
    const size_t count = fm_layer_outputs(layer, pass);
    for (size_t at = 0; at < count; at++)
        to[at] = mask[at] * from[at];
}

static void dropout_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const size_t count = fm_layer_outputs(layer, pass);
    if (!pass->training) {
        memcpy(y, x, count * sizeof *y);
        return;
    }

    /* No two layers share a region, so its place tells this layer's stream from the others. */
    fm_random random = fm_random_branch(pass->random, layer->output_at);
    float *mask = fm_pass_region(pass, layer->saved_at);
    fm_random_fill(mask, &random, count, 0.5F, 0.5F);

    const double p = ((const dropout_settings *)layer->settings)->p;
    const float threshold = (float)p;
    const float gain = (float)(1 / (1 - p));
    for (size_t at = 0; at < count; at++)
        mask[at] = mask[at] < threshold ? 0 : gain;
    apply_mask(layer, pass, y, x);
}

static void dropout_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    apply_mask(layer, pass, flow.dx, flow.dy);
}

const fm_layer_kind fm_layer_dropout = {
    .kind = {.name = "dropout",
             .help = "PyTorch's `Dropout`.",
             .options = dropout_options,
             .settings_size = sizeof(dropout_settings)},
    .elementwise = true,
    .build = dropout_build,
    .forward = dropout_forward,
    .backward = dropout_backward,
};

static fm_status flatten_build(fm_layer *layer, fm_builder *builder)
{
    (void)builder;
    layer->out = fm_shape_flat(fm_shape_size(layer->in));
    return FM_OK;
}

const fm_layer_kind fm_layer_flatten = {
    .kind = {.name = "flatten", .help = "PyTorch's `Flatten`."},
    .build = flatten_build,
};
