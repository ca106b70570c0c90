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

/* A block of weights, and up to two cache lines after each of its runs. */
enum {
    PACKED_FLOATS = FM_L2_FLOATS + FM_STRIP_DEPTH * 32
};

typedef struct correlation {
    fm_window window;
    size_t outputs; /* channels, as are the next */
    size_t channels;
    const float *staged;
    size_t channel_step;
    fm_matrix weights; /* outputs by channels; each element is a kernel */
    size_t kernel_size;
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

/*
 * Copies a block's weights to where their rows share no cache set, and returns them as a matrix of
 * outputs by channels, whose elements are whole kernels.
 */
static fm_matrix pack_weights(const correlation *job, block at)
{
    const fm_matrix w = job->weights;
    const float *from = w.at + at.output * w.row_step + at.channel * w.column_step;
    const bool by_output = w.row_step >= job->channels * job->kernel_size;

    const size_t runs = by_output ? at.outputs : at.channels;
    const size_t run = (by_output ? at.channels : at.outputs) * job->kernel_size;
    const size_t pitch = fm_kernels_pitch(run);
    for (size_t i = 0; i < runs; i++)
        memcpy(job->packed + i * pitch, from + i * (by_output ? w.row_step : w.column_step),
               run * sizeof *from);

    return by_output ? (fm_matrix){job->packed, pitch, job->kernel_size}
                     : (fm_matrix){job->packed, job->kernel_size, pitch};
}

/* The taps that meet the image somewhere in `columns` floats of output line `line`. */
static size_t list_taps(fm_tap *taps, const fm_window *window, size_t line, size_t column,
                        size_t columns)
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
                taps[count++] =
                    (fm_tap){down->weight + across->weight, down->source + across->source};
        }
    }
    return count;
}

/* Wide, since taps overlap in cache; but narrow where that lets more padding be left out. */
static size_t span_of(const fm_axis *x, size_t depth)
{
    bool padded = false;
    for (size_t i = 0; i < x->count; i++)
        padded |= x->taps[i].first > 0 || x->taps[i].end < x->outputs;
    return fm_strip_span(depth, padded ? FM_L1_FLOATS : 4 * (size_t)FM_L1_FLOATS);
}

static void correlate_block(const correlation *job, block at)
{
    const fm_window *window = &job->window;
    const size_t depth = window->y.count * window->x.count * at.channels;
    const size_t width = window->x.outputs * window->x.step;
    const size_t span = span_of(&window->x, depth);
    const fm_matrix weights = pack_weights(job, at);

    fm_tap taps[FM_LARGEST_KERNEL * FM_LARGEST_KERNEL];
    fm_tile_strip strip = {
        .depth = at.channels,
        .taps = taps,
        .a_row = weights.row_step,
        .a_depth = weights.column_step,
        .b_depth = job->channel_step,
        .c_row = window->y.outputs * width,
        .scale = 1,
        .keep = at.channel == 0 ? 0.0F : 1.0F,
    };

    for (size_t line = 0; line < window->y.outputs; line++) {
        for (size_t column = 0; column < width; column += span) {
            strip.columns = fm_min(width - column, span);
            strip.tap_count = list_taps(taps, window, line, column, strip.columns);
            strip.a = weights.at;
            strip.b = job->staged + at.channel * job->channel_step + line * window->y.step + column;

            for (size_t m = at.output; m < at.output + at.outputs; m += strip.rows) {
                strip.rows = fm_even_step(at.output + at.outputs - m, FM_STRIP_ROWS);
                strip.c = job->out + m * strip.c_row + line * width + column;
                strip.bias = job->bias ? job->bias + m : NULL;
                fm_strip_run(&strip);
                strip.a += strip.rows * strip.a_row;
            }
        }
    }
}

static void correlate(const correlation *job)
{
    const size_t most_channels =
        fm_min(fm_divide_up(FM_STRIP_DEPTH, job->kernel_size), job->channels);
    const size_t most_strips =
        FM_L2_FLOATS / (fm_max(most_channels * job->kernel_size, FM_STRIP_DEPTH) * FM_STRIP_ROWS);

    block at;
    for (at.output = 0; at.output < job->outputs; at.output += at.outputs) {
        at.outputs = fm_even_step(job->outputs - at.output, most_strips * FM_STRIP_ROWS);
        for (at.channel = 0; at.channel < job->channels; at.channel += at.channels) {
            at.channels = fm_even_step(job->channels - at.channel, most_channels);
            correlate_block(job, at);
        }
    }
}

/* Scratch holds the packed weights, a staged image, and one phase of a strided input gradient. */
size_t fm_direct_scratch(const fm_conv *c)
{
    const size_t phase = c->in_channels * fm_divide_up(c->height, c->stride) *
                         fm_divide_up(c->width, c->stride) * c->rows;
    const size_t backward = fm_stage_of_gradient(c).size + (c->stride > 1 ? phase : 0);
    return PACKED_FLOATS + fm_max(fm_stage_of_input(c).size, backward);
}

/* Stages `image` in scratch, and returns the job on it that both directions start from. */
static correlation stage_job(const fm_conv *c, const fm_stage *stage, const float *image,
                             float *scratch)
{
    float *staged = scratch + PACKED_FLOATS;
    fm_stage_fill(staged, stage, image);
    return (correlation){
        .channels = stage->channels,
        .staged = staged,
        .channel_step = stage->channel_step,
        .kernel_size = c->kernel * c->kernel,
        .packed = scratch,
    };
}

void fm_direct_forward(float *y, const fm_conv *c, const float *x, const float *w,
                       const float *bias, float *scratch)
{
    const fm_stage stage = fm_stage_of_input(c);
    correlation job = stage_job(c, &stage, x, scratch);
    job.outputs = c->out_channels;
    job.weights = (fm_matrix){w, c->in_channels * job.kernel_size, job.kernel_size};
    job.bias = bias;
    job.out = y;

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
void fm_direct_input_gradient(float *dx, const fm_conv *c, const float *dy, const float *w,
                              float *scratch)
{
    const fm_stage stage = fm_stage_of_gradient(c);
    correlation job = stage_job(c, &stage, dy, scratch);
    job.outputs = c->in_channels;
    job.weights = (fm_matrix){w, job.kernel_size, c->in_channels * job.kernel_size};
    job.out = c->stride == 1 ? dx : scratch + PACKED_FLOATS + stage.size;

    for (size_t y = 0; y < fm_min(c->stride, c->height); y++) {
        for (size_t x = 0; x < fm_min(c->stride, c->width); x++) {
            fm_window_backward(&job.window, c, &stage, y, x);
            correlate(&job);
            if (c->stride > 1)
                interleave(dx, c, job.out, y, x);
        }
    }
}
