/* Max, average and global average pooling. */
#include "models/layer.h"

#include <string.h>

typedef struct pool_settings {
    size_t size;
} pool_settings;

static const fm_option options[] = {
    {FM_OPTION(pool_settings, size, count), .fallback = "2", .min = 1, .max = 1024,
     .help = "the side of a window, and the step between windows"},
    {0},
};

static fm_pooling pooling_of(const fm_layer *layer, const fm_pass *pass)
{
    const size_t size = ((const pool_settings *)layer->settings)->size;
    return (fm_pooling){layer->in.channels, layer->in.height, layer->in.width, size, pass->rows};
}

static fm_status build_pool(fm_layer *layer, fm_builder *builder)
{
    const size_t size = ((const pool_settings *)layer->settings)->size;
    FM_TRY(fm_build_require_image(builder, layer));
    if (size > layer->in.height || size > layer->in.width)
        return FM_REFUSE(builder->error,
                         "a window of %zu does not fit the image of %s that it gets", size,
                         fm_shape_text(layer->in).text);

    layer->out.height /= size;
    layer->out.width /= size;
    return FM_OK;
}

static fm_status build_max(fm_layer *layer, fm_builder *builder)
{
    FM_TRY(build_pool(layer, builder));
    layer->saved_at = fm_build_region(builder, fm_shape_size(layer->out));
    return FM_OK;
}

static void max_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_pooling pooling = pooling_of(layer, pass);
    float *picks = pass->training ? fm_pass_region(pass, layer->saved_at) : NULL;
    pass->kernels->elements->maxpool(y, picks, &pooling, x);
}

static void max_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const fm_pooling pooling = pooling_of(layer, pass);
    pass->kernels->elements->maxpool_gradient(flow.dx, &pooling, flow.dy,
                                              fm_pass_region(pass, layer->saved_at));
}

static void max_anchored(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_pooling p = pooling_of(layer, pass);
    const float *picks = fm_pass_region(pass->anchor, layer->saved_at);

    for (size_t at = 0; at < fm_layer_outputs(layer, pass); at++) {
        const size_t pixel = at / p.rows;
        const size_t line = pixel / layer->out.width;
        const size_t pick = (size_t)picks[at];
        const size_t iy = line % layer->out.height * p.size + pick / p.size;
        const size_t ix = pixel % layer->out.width * p.size + pick % p.size;
        y[at] =
            x[((line / layer->out.height * p.height + iy) * p.width + ix) * p.rows + at % p.rows];
    }
}

const fm_layer_kind fm_layer_maxpool = {
    .kind = {.name = "maxpool",
             .help = "PyTorch's `MaxPool2d`.",
             .options = options,
             .settings_size = sizeof(pool_settings)},
    .build = build_max,
    .forward = max_forward,
    .backward = max_backward,
    .forward_anchored = max_anchored,
};

static void average_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_pooling pooling = pooling_of(layer, pass);
    pass->kernels->elements->avgpool(y, &pooling, x);
}

static void average_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const fm_pooling pooling = pooling_of(layer, pass);
    pass->kernels->elements->avgpool_gradient(flow.dx, &pooling, flow.dy);
}

const fm_layer_kind fm_layer_avgpool = {
    .kind = {.name = "avgpool",
             .help = "PyTorch's `AvgPool2d`.",
             .options = options,
             .settings_size = sizeof(pool_settings)},
    .build = build_pool,
    .forward = average_forward,
    .backward = average_backward,
};

static fm_status build_global(fm_layer *layer, fm_builder *builder)
{
    layer->out = fm_shape_image(layer->in.channels, 1, 1);
    return fm_build_require_image(builder, layer);
}

static void global_forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_element_kernels *elements = pass->kernels->elements;
    const size_t pixels = layer->in.height * layer->in.width;
    const size_t count = fm_layer_outputs(layer, pass);

    memset(y, 0, count * sizeof *y);
    for (float *sums = y; sums < y + count; sums += pass->rows)
        for (size_t pixel = 0; pixel < pixels; pixel++, x += pass->rows)
            elements->add(sums, sums, x, pass->rows);
    elements->affine(y, y, count, 1 / (float)pixels, 0);
}

static void global_backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const size_t pixels = layer->in.height * layer->in.width;
    float *dx = flow.dx;

    for (size_t channel = 0; channel < layer->in.channels; channel++)
        for (size_t pixel = 0; pixel < pixels; pixel++, dx += pass->rows)
            pass->kernels->elements->affine(dx, flow.dy + channel * pass->rows, pass->rows,
                                            1 / (float)pixels, 0);
}

const fm_layer_kind fm_layer_global_avgpool = {
    .kind = {.name = "global_avgpool", .help = "PyTorch's `AdaptiveAvgPool2d(1)`."},
    .build = build_global,
    .forward = global_forward,
    .backward = global_backward,
};
