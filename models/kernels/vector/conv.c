/*
 * Convolution, and its gradient with respect to the input. Both are one operation:
 *
 *     out[m][y][x][rows] = the sum over channels c and taps t of w(m, c, t) * staged(c, y, x, t)
 *
 * Weights are broadcast against whole lines of the staged image, a strip at a time. Taps that
 * would meet only padding are left out, which is a third of them on a 4 x 4 image.
 */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/stage.h"
#include "models/kernels/vector/tiles.h"

typedef struct correlation {
    fm_window window;
    size_t outputs; /* channels, as are the next */
    size_t channels;
    const float *staged;
    size_t channel_step;
    const float *weights;
    size_t weight_output_step;
    size_t weight_channel_step;
    const float *bias;
    float *packed; /* scratch for one block of weights */
    float *out;
} correlation;

/* As many outputs and channels as keep their weights in L2, and a tile's inputs in L1. */
typedef struct block {
    size_t output;
    size_t outputs;
    size_t channel;
    size_t channels;
} block;

/* Lays a block's weights in the order of their use: [strips][taps][channels][FM_STRIP_ROWS]. */
static void pack_weights(const correlation *job, block at)
{
    const fm_window *window = &job->window;
    float *to = job->packed;

    for (size_t m = 0, rows; m < at.outputs; m += rows) {
        rows = fm_even_step(at.outputs - m, FM_STRIP_ROWS);
        const float *strip = job->weights + (at.output + m) * job->weight_output_step +
                             at.channel * job->weight_channel_step;

        for (size_t y = 0; y < window->y.count; y++) {
            for (size_t x = 0; x < window->x.count; x++) {
                const float *tap = strip + window->y.taps[y].weight + window->x.taps[x].weight;
                for (size_t c = 0; c < at.channels; c++, to += FM_STRIP_ROWS)
                    for (size_t i = 0; i < rows; i++)
                        to[i] = tap[i * job->weight_output_step + c * job->weight_channel_step];
            }
        }
    }
}

/* The taps that meet the image somewhere in `columns` floats of output line `line`. */
static size_t list_taps(fm_tap *taps, const fm_window *window, size_t channels, size_t line,
                        size_t column, size_t columns)
{
    size_t count = 0;
    for (size_t y = 0; y < window->y.count; y++) {
        const fm_reach *down = &window->y.taps[y];
        if (line < down->first || line >= down->end)
            continue;

        for (size_t x = 0; x < window->x.count; x++) {
            const fm_reach *across = &window->x.taps[x];
            if (column + columns > across->first * window->x.step &&
                column < across->end * window->x.step)
                taps[count++] = (fm_tap){(y * window->x.count + x) * channels * FM_STRIP_ROWS,
                                         down->source + across->source};
        }
    }
    return count;
}

static void correlate_block(const correlation *job, block at)
{
    const fm_window *window = &job->window;
    const size_t depth = window->y.count * window->x.count * at.channels;
    const size_t width = window->x.outputs * window->x.step;
    const size_t span = fm_strip_span(depth);

    fm_tap taps[FM_LARGEST_KERNEL * FM_LARGEST_KERNEL];
    fm_strip strip = {
        .depth = at.channels,
        .taps = taps,
        .a_row = 1,
        .a_depth = FM_STRIP_ROWS,
        .b_depth = job->channel_step,
        .c_row = window->y.outputs * width,
        .scale = 1,
        .keep = at.channel == 0 ? 0.0F : 1.0F,
    };

    for (size_t line = 0; line < window->y.outputs; line++) {
        for (size_t column = 0; column < width; column += span) {
            strip.columns = fm_min(width - column, span);
            strip.tap_count = list_taps(taps, window, at.channels, line, column, strip.columns);
            strip.a = job->packed;
            strip.b = job->staged + at.channel * job->channel_step + line * window->y.step + column;

            for (size_t m = at.output; m < at.output + at.outputs; m += strip.rows) {
                strip.rows = fm_even_step(at.output + at.outputs - m, FM_STRIP_ROWS);
                strip.c = job->out + m * strip.c_row + line * width + column;
                strip.bias = job->bias ? job->bias + m : NULL;
                fm_strip_run(&strip);
                strip.a += depth * FM_STRIP_ROWS;
            }
        }
    }
}

static void correlate(const correlation *job)
{
    const size_t taps = fm_max(job->window.y.count * job->window.x.count, 1);
    const size_t most_channels = fm_min(fm_divide_up(FM_STRIP_DEPTH, taps), job->channels);
    const size_t most_strips = FM_L2_FLOATS / (most_channels * taps * FM_STRIP_ROWS);

    block at;
    for (at.output = 0; at.output < job->outputs; at.output += at.outputs) {
        at.outputs = fm_even_step(job->outputs - at.output, most_strips * FM_STRIP_ROWS);
        for (at.channel = 0; at.channel < job->channels; at.channel += at.channels) {
            at.channels = fm_even_step(job->channels - at.channel, most_channels);
            pack_weights(job, at);
            correlate_block(job, at);
        }
    }
}

/* Scratch holds the packed weights, a staged image, and one phase of a strided input gradient. */
size_t fm_conv_scratch(const fm_conv *c)
{
    const size_t phase = c->in_channels * fm_divide_up(c->height, c->stride) *
                         fm_divide_up(c->width, c->stride) * c->rows;
    const size_t backward = fm_stage_of_gradient(c).size + (c->stride > 1 ? phase : 0);
    return FM_L2_FLOATS + fm_max(fm_stage_of_input(c).size, backward);
}

void fm_conv_forward(float *y, const fm_conv *c, const float *x, const float *w, const float *bias,
                     float *scratch)
{
    const fm_stage stage = fm_stage_of_input(c);
    float *staged = scratch + FM_L2_FLOATS;
    fm_stage_fill(staged, &stage, x);

    correlation job = {
        .outputs = c->out_channels,
        .channels = c->in_channels,
        .staged = staged,
        .channel_step = stage.channel_step,
        .weights = w,
        .weight_output_step = c->in_channels * c->kernel * c->kernel,
        .weight_channel_step = c->kernel * c->kernel,
        .bias = bias,
        .packed = scratch,
        .out = y,
    };
    fm_window_forward(&job.window, c, &stage);
    correlate(&job);
}

/* Spreads a phase over every stride-th pixel of dx, from (y, x) on. */
static void interleave(float *dx, const fm_conv *c, const float *phase, size_t y, size_t x)
{
    for (size_t channel = 0; channel < c->in_channels; channel++)
        for (size_t iy = y; iy < c->height; iy += c->stride)
            for (size_t ix = x; ix < c->width; ix += c->stride, phase += c->rows)
                memcpy(dx + ((channel * c->height + iy) * c->width + ix) * c->rows, phase,
                       c->rows * sizeof *dx);
}

/* With a stride, dx falls into stride x stride phases, each a plain convolution of dy. */
void fm_conv_input_gradient(float *dx, const fm_conv *c, const float *dy, const float *w,
                            float *scratch)
{
    const fm_stage stage = fm_stage_of_gradient(c);
    float *staged = scratch + FM_L2_FLOATS;
    fm_stage_fill(staged, &stage, dy);

    correlation job = {
        .outputs = c->in_channels,
        .channels = c->out_channels,
        .staged = staged,
        .channel_step = stage.channel_step,
        .weights = w,
        .weight_output_step = c->kernel * c->kernel,
        .weight_channel_step = c->in_channels * c->kernel * c->kernel,
        .packed = scratch,
        .out = c->stride == 1 ? dx : staged + stage.size,
    };

    for (size_t y = 0; y < fm_min(c->stride, c->height); y++) {
        for (size_t x = 0; x < fm_min(c->stride, c->width); x++) {
            fm_window_backward(&job.window, c, &stage, y, x);
            correlate(&job);
            if (c->stride > 1)
                interleave(dx, c, job.out, y, x);
        }
    }
}
