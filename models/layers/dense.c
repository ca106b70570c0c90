/* y[out][rows] = w[out][in] x[in][rows] + bias[out] */
#include "models/layer.h"

#include <string.h>

enum {
    WEIGHT,
    BIAS,
};

/* A slice of the weights stays in L2 from its use for dx until its step. */
enum {
    SLICE_FLOATS = 16384,
    SLICE_MULTIPLE = 12,
};

typedef struct dense_settings {
    size_t out;
    bool bias;
} dense_settings;

static const fm_option options[] = {
    {FM_OPTION(dense_settings, out, count), .min = 1, .max = 1e8,
     .help = "the outputs; unset, one for each class"},
    {FM_OPTION(dense_settings, bias, flag), .fallback = "true", .help = "whether to add a bias"},
    {0},
};

/* The rows of w in one slice. */
static size_t slice_height(const fm_layer *layer)
{
    const size_t fitting = fm_max(SLICE_FLOATS / layer->in.channels / SLICE_MULTIPLE, 1);
    return fm_min(fitting * SLICE_MULTIPLE, layer->out.channels);
}

static fm_status build(fm_layer *layer, fm_builder *builder)
{
    const dense_settings *settings = layer->settings;
    if (!layer->in.flat)
        return FM_REFUSE(
            builder->error,
            "dense needs a flat row, but gets an image of %s; put \"flatten\" before it",
            fm_shape_text(layer->in).text);

    const size_t in = layer->in.channels;
    const size_t out = settings->out ? settings->out : builder->network->classes;
    FM_TRY(fm_build_weights(builder, layer, (fm_tensor){.rank = 2, .dims = {out, in}},
                            settings->bias));

    layer->out = fm_shape_flat(out);
    layer->saved_at = fm_build_region(builder, fm_kernels_pitch(in));
    fm_build_slice(builder, slice_height(layer) * in);
    fm_build_count_flops(builder, layer, out * in);
    return FM_OK;
}

static size_t scratch(const fm_layer *layer, const fm_kernels *kernels, size_t rows)
{
    (void)kernels;
    return rows * fm_max(fm_kernels_pitch(layer->in.channels), layer->out.channels);
}

/* y = w x + bias, with the rows of the batch in the lanes. */
static void forward_across_rows(const fm_layer *layer, const fm_pass *pass, float *y,
                                const float *x)
{
    const size_t in = layer->in.channels;
    const size_t out = layer->out.channels;
    const size_t rows = pass->rows;

    const float *bias = fm_layer_tensor(layer, pass, BIAS);
    for (size_t o = 0; o < out; o++)
        for (size_t row = 0; row < rows; row++)
            y[o * rows + row] = bias ? bias[o] : 0;

    const fm_matrix w = {fm_layer_tensor(layer, pass, WEIGHT), in, 1};
    pass->kernels->products->multiply(
        &(fm_product){out, rows, in, w, {x, rows, 1}, y, rows, .scale = 1, .keep = 1});
}

/* y' = x' w' + bias, with the features in the lanes. */
static void forward_along_rows(const fm_layer *layer, const fm_pass *pass, float *y,
                               fm_matrix x_turned)
{
    const size_t in = layer->in.channels;
    const size_t out = layer->out.channels;
    const size_t rows = pass->rows;
    float *y_turned = pass->scratch;

    const float *bias = fm_layer_tensor(layer, pass, BIAS);
    for (size_t row = 0; bias && row < rows; row++)
        memcpy(y_turned + row * out, bias, out * sizeof *bias);

    const fm_matrix w_turned = {fm_layer_tensor(layer, pass, WEIGHT), 1, in};
    pass->kernels->products->multiply(&(fm_product){rows, out, in, x_turned, w_turned, y_turned,
                                                    out, .scale = 1, .keep = bias ? 1.0F : 0.0F});
    pass->kernels->elements->transpose(y, rows, y_turned, out, rows, out);
}

static void forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const size_t in = layer->in.channels;
    const size_t rows = pass->rows;
    const bool fills_vectors = rows >= 48 || (rows >= 16 && rows % 8 == 0);

    /* The weight gradient needs x turned in any case. */
    float *x_turned = fm_pass_region(pass, layer->saved_at);
    if (pass->training || !fills_vectors)
        pass->kernels->elements->transpose(x_turned, fm_kernels_pitch(in), x, rows, in, rows);

    if (fills_vectors)
        forward_across_rows(layer, pass, y, x);
    else
        forward_along_rows(layer, pass, y, (fm_matrix){x_turned, fm_kernels_pitch(in), 1});
}

static void backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const size_t in = layer->in.channels;
    const size_t out = layer->out.channels;
    const size_t rows = pass->rows;
    const size_t pitch = fm_kernels_pitch(in);
    const fm_matrix x_turned = {fm_pass_region(pass, layer->saved_at), pitch, 1};
    float *dx_turned = pass->scratch;

    for (size_t first = 0, height; first < out; first += height) {
        height = fm_min(out - first, slice_height(layer));
        const size_t offset = layer->tensor_at[WEIGHT] + first * in;
        const float *dy = flow.dy + first * rows;

        if (flow.dx)
            pass->kernels->products->multiply(&(fm_product){
                .rows = rows,
                .columns = in,
                .depth = height,
                .a = {dy, 1, rows},
                .b = {pass->weights + offset, in, 1},
                .c = dx_turned,
                .c_step = pitch,
                .scale = 1,
                .keep = first == 0 ? 0.0F : 1.0F,
            });
        fm_pass_learn_product(pass, offset,
                              (fm_product){height, in, rows, .a = {dy, rows, 1}, .b = x_turned});
    }

    if (flow.dx)
        pass->kernels->elements->transpose(flow.dx, rows, dx_turned, pitch, rows, in);
    fm_layer_learn_bias(layer, pass, BIAS, flow.dy);
}

const fm_layer_kind fm_layer_dense = {
    .kind = {.name = "dense",
             .help = "PyTorch's `Linear`.",
             .options = options,
             .settings_size = sizeof(dense_settings)},
    .build = build,
    .scratch = scratch,
    .forward = forward,
    .backward = backward,
};
