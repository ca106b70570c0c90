/*
 * BatchNorm and GroupNorm: y = weight[channel] * (x - mean) / sqrt(variance + eps) + bias[channel]
 *
 * They differ only in which values share a mean and a variance: one channel of all rows, or some
 * channels of one row. So both work a group of channels at a time, with statistics for each row,
 * and BatchNorm then pools the rows.
 */
#include "models/layer.h"

#include <math.h>
#include <string.h>

enum {
    WEIGHT,
    BIAS,
    RUNNING_MEAN,
    RUNNING_VAR,
};

/* PyTorch's defaults. */
static const float EPS = 1e-5F;
static const float MOMENTUM = 0.1F;

typedef struct groupnorm_settings {
    size_t groups;
} groupnorm_settings;

static const fm_option groupnorm_options[] = {
    {FM_OPTION(groupnorm_settings, groups, count), .required = true, .min = 1, .max = 1e6,
     .help = "how many groups the channels fall into"},
    {0},
};

/* The arrays of one float for each row that a group needs in scratch. */
enum {
    ZEROS,
    SUMS,
    PRODUCTS,
    GAINS,
    X_GAINS,
    SHIFTS,
    ROW_ARRAYS,
};

typedef struct norm {
    const fm_layer *layer;
    const fm_pass *pass;
    size_t rows;
    size_t pixels;
    size_t channels; /* in a group */
    size_t values;   /* that share a mean */
    bool pools_rows; /* BatchNorm */
    bool from_batch; /* as opposed to the running statistics */
    float *row[ROW_ARRAYS];

    /* The current group: */
    size_t first; /* channel */
    float *mean;  /* [rows], saved for the way back */
    float *scale; /* [rows]: 1 / sqrt(variance + eps) */
} norm;

static bool is_batchnorm(const fm_layer *layer)
{
    return layer->kind == &fm_layer_batchnorm;
}

static size_t groups_of(const fm_layer *layer)
{
    return is_batchnorm(layer) ? layer->in.channels
                               : ((const groupnorm_settings *)layer->settings)->groups;
}

static fm_status build_affine(fm_layer *layer, fm_builder *builder)
{
    const size_t channels = layer->in.channels;
    layer->saved_at = fm_build_region(builder, 2 * groups_of(layer));
    fm_build_slice(builder, channels);

    FM_TRY(fm_build_tensor(builder, layer, (fm_tensor){"weight", 1, {channels}, .start = 1}));
    return fm_build_tensor(builder, layer, (fm_tensor){"bias", 1, {channels}, .start = 0});
}

static fm_status build_batchnorm(fm_layer *layer, fm_builder *builder)
{
    const size_t channels = layer->in.channels;
    FM_TRY(build_affine(layer, builder));
    FM_TRY(fm_build_tensor(builder, layer,
                           (fm_tensor){"running_mean", 1, {channels}, .statistic = true}));
    return fm_build_tensor(
        builder, layer, (fm_tensor){"running_var", 1, {channels}, .statistic = true, .start = 1});
}

static fm_status build_groupnorm(fm_layer *layer, fm_builder *builder)
{
    if (layer->in.channels % groups_of(layer) != 0)
        return FM_REFUSE(builder->error, "%zu channels do not fall into %zu equal groups",
                         layer->in.channels, groups_of(layer));
    return build_affine(layer, builder);
}

/* The arrays by row, and then the gradients of the weight and the bias. */
static size_t scratch(const fm_layer *layer, const fm_kernels *kernels, size_t rows)
{
    (void)kernels;
    return ROW_ARRAYS * rows + 2 * layer->in.channels;
}

static norm norm_of(const fm_layer *layer, const fm_pass *pass)
{
    norm n = {layer, pass, .rows = pass->rows, .pixels = layer->in.height * layer->in.width};
    n.channels = layer->in.channels / groups_of(layer);
    n.pools_rows = is_batchnorm(layer);
    n.values = n.channels * n.pixels * (n.pools_rows ? n.rows : 1);

    /* One value has no variance. PyTorch stops there; here that batch takes the running one. */
    n.from_batch = !n.pools_rows || (pass->training && n.values > 1);

    for (size_t i = 0; i < ROW_ARRAYS; i++)
        n.row[i] = pass->scratch + i * n.rows;
    memset(n.row[ZEROS], 0, n.rows * sizeof(float));
    return n;
}

static void enter_group(norm *n, size_t group)
{
    n->first = group * n->channels;
    n->mean = fm_pass_region(n->pass, n->layer->saved_at) + 2 * group * n->rows;
    n->scale = n->mean + n->rows;
}

static void fill(float *by_row, const norm *n, float value)
{
    for (size_t row = 0; row < n->rows; row++)
        by_row[row] = value;
}

/* From each row's sum to the mean over all values that the row shares its statistics with. */
static void average(float *means, const norm *n, const float *sums)
{
    const fm_element_kernels *elements = n->pass->kernels->elements;
    if (n->pools_rows)
        fill(means, n, elements->sum(sums, n->rows) / (float)n->values);
    else
        elements->affine(means, sums, n->rows, 1 / (float)n->values, 0);
}

/* In two passes, since the mean of squares less the square of the mean cancels badly in floats. */
static void measure(const norm *n, float *variance, const float *x)
{
    const fm_element_kernels *elements = n->pass->kernels->elements;
    const size_t lines = n->channels * n->pixels;

    elements->moments(n->row[SUMS], n->row[PRODUCTS],
                      &(fm_centred){lines, n->rows, x, x, n->row[ZEROS], n->row[ZEROS]});
    average(n->mean, n, n->row[SUMS]);

    elements->moments(n->row[SUMS], n->row[PRODUCTS],
                      &(fm_centred){lines, n->rows, x, x, n->mean, n->mean});
    average(variance, n, n->row[PRODUCTS]);
}

static void follow_batch(const norm *n, float variance)
{
    float *running_mean = n->pass->statistics + n->layer->tensor_at[RUNNING_MEAN] + n->first;
    float *running_var = n->pass->statistics + n->layer->tensor_at[RUNNING_VAR] + n->first;
    const float unbiased = variance * (float)n->values / (float)(n->values - 1);

    *running_mean += MOMENTUM * (n->mean[0] - *running_mean);
    *running_var += MOMENTUM * (unbiased - *running_var);
}

static void find_statistics(const norm *n, const float *x)
{
    float *variance = n->scale;
    if (n->from_batch) {
        measure(n, variance, x);
    } else {
        fill(n->mean, n, fm_layer_tensor(n->layer, n->pass, RUNNING_MEAN)[n->first]);
        fill(variance, n, fm_layer_tensor(n->layer, n->pass, RUNNING_VAR)[n->first]);
    }

    if (n->from_batch && n->pools_rows && n->pass->statistics)
        follow_batch(n, variance[0]);
    for (size_t row = 0; row < n->rows; row++)
        n->scale[row] = 1 / sqrtf(variance[row] + EPS);
}

static void forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const fm_element_kernels *elements = pass->kernels->elements;
    const float *weight = fm_layer_tensor(layer, pass, WEIGHT);
    const float *bias = fm_layer_tensor(layer, pass, BIAS);
    norm n = norm_of(layer, pass);
    const size_t plane = n.pixels * n.rows;

    for (size_t group = 0; group < groups_of(layer); group++) {
        enter_group(&n, group);
        find_statistics(&n, x + n.first * plane);

        for (size_t channel = n.first; channel < n.first + n.channels; channel++) {
            const float *in = x + channel * plane;
            elements->affine(n.row[GAINS], n.scale, n.rows, weight[channel], 0);
            fill(n.row[SHIFTS], &n, bias[channel]);
            elements->combine(y + channel * plane,
                              &(fm_centred){n.pixels, n.rows, in, in, n.mean, n.mean}, n.row[GAINS],
                              n.row[ZEROS], n.row[SHIFTS]);
        }
    }
}

static fm_centred dy_and_x(const norm *n, fm_flow flow, size_t channel)
{
    const size_t at = channel * n->pixels * n->rows;
    return (fm_centred){n->pixels, n->rows, flow.dy + at, flow.x + at, n->row[ZEROS], n->mean};
}

/*
 * With g = weight * dy, and means taken over the values that share their statistics:
 *
 *     dx = scale * g - scale * mean(g) - scale^3 * mean(g * (x - mean)) * (x - mean)
 *
 * This leaves the second term in SHIFTS, and the factor of the third in X_GAINS.
 */
static void gather_gradients(const norm *n, fm_flow flow, float *dweight, float *dbias)
{
    const float *weight = fm_layer_tensor(n->layer, n->pass, WEIGHT);
    float *shifts = n->row[SHIFTS];
    float *x_gains = n->row[X_GAINS];
    fill(shifts, n, 0);
    fill(x_gains, n, 0);

    for (size_t channel = n->first; channel < n->first + n->channels; channel++) {
        const fm_centred in = dy_and_x(n, flow, channel);
        n->pass->kernels->elements->moments(n->row[SUMS], n->row[PRODUCTS], &in);

        dweight[channel] = 0;
        dbias[channel] = 0;
        for (size_t row = 0; row < n->rows; row++) {
            dweight[channel] += n->row[PRODUCTS][row] * n->scale[row];
            dbias[channel] += n->row[SUMS][row];
            shifts[row] += weight[channel] * n->row[SUMS][row];
            x_gains[row] += weight[channel] * n->row[PRODUCTS][row];
        }
    }

    average(shifts, n, shifts);
    average(x_gains, n, x_gains);
    for (size_t row = 0; row < n->rows; row++) {
        const float scale = n->from_batch ? n->scale[row] : 0;
        shifts[row] *= -scale;
        x_gains[row] *= -scale * scale * scale;
    }
}

static void hand_over(const fm_layer *layer, const fm_pass *pass, size_t index,
                      const float *gradient)
{
    const size_t offset = layer->tensor_at[index];
    memcpy(fm_pass_slice(pass, offset), gradient, layer->in.channels * sizeof *gradient);
    fm_pass_learn(pass, offset, layer->in.channels);
}

static void backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const fm_element_kernels *elements = pass->kernels->elements;
    const float *weight = fm_layer_tensor(layer, pass, WEIGHT);
    norm n = norm_of(layer, pass);
    float *dweight = pass->scratch + ROW_ARRAYS * n.rows;
    float *dbias = dweight + layer->in.channels;

    for (size_t group = 0; group < groups_of(layer); group++) {
        enter_group(&n, group);
        gather_gradients(&n, flow, dweight, dbias);

        for (size_t channel = n.first; flow.dx && channel < n.first + n.channels; channel++) {
            const fm_centred in = dy_and_x(&n, flow, channel);
            elements->affine(n.row[GAINS], n.scale, n.rows, weight[channel], 0);
            elements->combine(flow.dx + channel * n.pixels * n.rows, &in, n.row[GAINS],
                              n.row[X_GAINS], n.row[SHIFTS]);
        }
    }

    hand_over(layer, pass, WEIGHT, dweight);
    hand_over(layer, pass, BIAS, dbias);
}

const fm_layer_kind fm_layer_batchnorm = {
    .kind = {.name = "batchnorm",
             .help =
                 "PyTorch's `BatchNorm2d`, or `BatchNorm1d` on flat rows. A batch with one value a "
                 "channel is normalised by the running statistics, and leaves them as they are."},
    .build = build_batchnorm,
    .scratch = scratch,
    .forward = forward,
    .backward = backward,
};

const fm_layer_kind fm_layer_groupnorm = {
    .kind = {.name = "groupnorm",
             .help = "PyTorch's `GroupNorm`.",
             .options = groupnorm_options,
             .settings_size = sizeof(groupnorm_settings)},
    .build = build_groupnorm,
    .scratch = scratch,
    .forward = forward,
    .backward = backward,
};
