#include "models/layer.h"

enum {
    WEIGHT,
    BIAS,
};

typedef struct conv_settings {
    size_t out;
    size_t kernel;
    size_t stride;
    size_t pad;
    bool bias;
} conv_settings;

static const fm_option options[] = {
    {FM_OPTION(conv_settings, out, count), .required = true, .min = 1, .max = 1e6,
     .help = "the output channels"},
    {FM_OPTION(conv_settings, kernel, count), .required = true, .min = 1, .max = FM_LARGEST_KERNEL,
     .help = "the side of the square kernel"},
    {FM_OPTION(conv_settings, stride, count), .fallback = "1", .min = 1, .max = FM_LARGEST_KERNEL,
     .help = "the step between windows"},
    {FM_OPTION(conv_settings, pad, count), .fallback = "0", .min = 0, .max = FM_LARGEST_KERNEL,
     .help = "the zeros added at each edge"},
    {FM_OPTION(conv_settings, bias, flag), .fallback = "true", .help = "whether to add a bias"},
    {0},
};

static fm_conv conv_of(const fm_layer *layer, size_t rows)
{
    const conv_settings *settings = layer->settings;
    return (fm_conv){
        .in_channels = layer->in.channels,
        .height = layer->in.height,
        .width = layer->in.width,
        .out_channels = layer->out.channels,
        .out_height = layer->out.height,
        .out_width = layer->out.width,
        .kernel = settings->kernel,
        .stride = settings->stride,
        .pad = settings->pad,
        .rows = rows,
        .sparse_dy = layer->sparse_dy,
    };
}

static size_t weights_per_output(const fm_layer *layer)
{
    const conv_settings *settings = layer->settings;
    return layer->in.channels * settings->kernel * settings->kernel;
}

static fm_status build(fm_layer *layer, fm_builder *builder)
{
    const conv_settings *s = layer->settings;
    FM_TRY(fm_build_require_image(builder, layer));

    const size_t height = layer->in.height + 2 * s->pad;
    const size_t width = layer->in.width + 2 * s->pad;
    if (s->kernel > height || s->kernel > width)
        return FM_REFUSE(builder->error,
                         "a kernel of %zu does not fit the image of %s that it gets; use a smaller "
                         "one, or pad",
                         s->kernel, fm_shape_text(layer->in).text);

    const fm_tensor weight = {.rank = 4,
                              .dims = {s->out, layer->in.channels, s->kernel, s->kernel}};
    FM_TRY(fm_build_weights(builder, layer, weight, s->bias));

    layer->out = fm_shape_image(s->out, (height - s->kernel) / s->stride + 1,
                                (width - s->kernel) / s->stride + 1);
    fm_build_slice(builder, s->out * weights_per_output(layer));
    fm_build_count_flops(builder, layer,
                         fm_multiply(fm_shape_size(layer->out), weights_per_output(layer)));
    return FM_OK;
}

static size_t scratch(const fm_layer *layer, const fm_kernels *kernels, size_t rows)
{
    const fm_conv conv = conv_of(layer, rows);
    return kernels->products->conv_scratch(&conv);
}

static void forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_conv conv = conv_of(layer, pass->rows);
    pass->kernels->products->conv(y, &conv, x, fm_layer_tensor(layer, pass, WEIGHT),
                                  fm_layer_tensor(layer, pass, BIAS), pass->scratch);
}

static void backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const fm_conv conv = conv_of(layer, pass->rows);
    const size_t offset = layer->tensor_at[WEIGHT];
    fm_layer_learn_bias(layer, pass, BIAS, flow.dy);

    const fm_conv_flow arrays = {flow.dx, fm_pass_slice(pass, offset), flow.dy, flow.x,
                                 pass->weights + offset};
    pass->kernels->products->conv_gradients(&conv, arrays, pass->scratch);
    fm_pass_learn(pass, offset, conv.out_channels * weights_per_output(layer));
}

const fm_layer_kind fm_layer_conv = {
    .kind = {.name = "conv",
             .help = "PyTorch's `Conv2d`.",
             .options = options,
             .settings_size = sizeof(conv_settings)},
    .build = build,
    .scratch = scratch,
    .forward = forward,
    .backward = backward,
};
