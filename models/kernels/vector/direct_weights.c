/*
 * The gradient of a convolution with respect to its weights: for each weight, the dot product of
 * one channel of dy with the part of the staged input that its tap reads.
 */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/stage.h"
#include "models/kernels/vector/tiles.h"

typedef struct gradient_job {
    const fm_conv *conv;
    fm_window window;
    const float *staged;
    size_t channel_step;
    const float *dy;
    float *dw;
} gradient_job;

/* A rectangle of one channel of dy. Columns count floats. */
typedef struct patch {
    size_t line;
    size_t line_end;
    size_t column;
    size_t column_end;
} patch;

/* The weights of one output channel that make the columns of one dot tile. */
typedef struct weight_group {
    size_t count;
    size_t weight[FM_DOT_COLUMNS];
    size_t source[FM_DOT_COLUMNS];
    patch reach; /* outside it, all of them meet only padding */
} weight_group;

/*
 * A group is one tap of neighbouring channels where it can be, since those share their reach. The
 * channels that are left over, which in a first layer is all of them, are grouped across taps.
 */
static weight_group group_at(const gradient_job *job, size_t first)
{
    const fm_conv *c = job->conv;
    const size_t taps = c->kernel * c->kernel;
    const size_t rest = c->in_channels % FM_DOT_COLUMNS;
    const size_t grouped = c->in_channels - rest;

    weight_group group = {
        .count = fm_min(c->in_channels * taps - first, FM_DOT_COLUMNS),
        .reach = {.line = SIZE_MAX, .column = SIZE_MAX},
    };
    size_t width = FM_DOT_COLUMNS;
    size_t base = first / (FM_DOT_COLUMNS * taps) * FM_DOT_COLUMNS;
    if (rest > 0 && base == grouped)
        width = rest;

    size_t channel = (first - base * taps) % width;
    size_t tap = (first - base * taps) / width;
    for (size_t j = 0; j < FM_DOT_COLUMNS; j++) {
        const fm_reach *down = &job->window.y.taps[tap / c->kernel];
        const fm_reach *across = &job->window.x.taps[tap % c->kernel];
        group.weight[j] = (base + channel) * taps + tap;
        group.source[j] = (base + channel) * job->channel_step + down->source + across->source;
        group.reach = (patch){
            fm_min(group.reach.line, down->first),
            fm_max(group.reach.line_end, down->end),
            fm_min(group.reach.column, across->first * c->rows),
            fm_max(group.reach.column_end, across->end * c->rows),
        };

        /* A short group repeats its last weight. */
        if (j + 1 < group.count && ++channel == width) {
            channel = 0;
            tap++;
        }
    }
    return group;
}

static void add_group(const gradient_job *job, const weight_group *group, patch area, size_t output,
                      size_t output_end)
{
    const fm_conv *c = job->conv;
    const size_t weights = c->in_channels * c->kernel * c->kernel;
    const size_t line = fm_max(area.line, group->reach.line);
    const size_t line_end = fm_min(area.line_end, group->reach.line_end);
    const size_t column = fm_max(area.column, group->reach.column);
    const size_t column_end = fm_min(area.column_end, group->reach.column_end);
    if (line >= line_end || column >= column_end)
        return;

    fm_dots dots = {
        .runs = line_end - line,
        .length = column_end - column,
        .a_row = c->out_height * c->out_width * c->rows,
        .a_run = c->out_width * c->rows,
        .b_run = job->window.y.step,
    };
    for (size_t j = 0; j < FM_DOT_COLUMNS; j++)
        dots.b[j] = job->staged + group->source[j] + line * dots.b_run + column;

    for (size_t m = output; m < output_end; m += dots.rows) {
        dots.rows = fm_even_step(output_end - m, FM_DOT_ROWS);
        dots.a = job->dy + m * dots.a_row + line * dots.a_run + column;

        fm_quad sums[FM_DOT_ROWS];
        fm_dots_run(sums, &dots);
        for (size_t i = 0; i < dots.rows; i++)
            for (size_t j = 0; j < group->count; j++)
                job->dw[(m + i) * weights + group->weight[j]] += sums[i][j];
    }
}

/* A group's inputs stay in L1 while as many channels of dy as fit in L2 stream past them. */
static void add_patch(const gradient_job *job, patch area)
{
    const fm_conv *c = job->conv;
    const size_t weights = c->in_channels * c->kernel * c->kernel;
    const size_t size = (area.line_end - area.line) * (area.column_end - area.column);
    const size_t most = fm_round_up(FM_L2_FLOATS / fm_max(size, FM_DOT_LENGTH / 2), FM_DOT_ROWS);

    for (size_t output = 0; output < c->out_channels; output += most) {
        for (size_t first = 0; first < weights; first += FM_DOT_COLUMNS) {
            const weight_group group = group_at(job, first);
            add_group(job, &group, area, output, fm_min(output + most, c->out_channels));
        }
    }
}

void fm_direct_weight_gradient(float *dw, const fm_conv *c, const float *dy, const float *x,
                               float *scratch)
{
    const fm_stage stage = fm_stage_of_input(c);
    fm_stage_fill(scratch, &stage, x);
    memset(dw, 0, c->out_channels * c->in_channels * c->kernel * c->kernel * sizeof *dw);

    gradient_job job = {c, .staged = scratch, .channel_step = stage.channel_step, .dy = dy,
                        .dw = dw};
    fm_window_forward(&job.window, c, &stage);

    const size_t width = c->out_width * c->rows;
    const size_t lines = fm_max(FM_DOT_LENGTH / width, 1);
    const size_t columns = fm_round_up(fm_even_step(width, FM_DOT_LENGTH), FM_LANES);

    patch area;
    for (area.line = 0; area.line < c->out_height; area.line = area.line_end) {
        area.line_end = area.line + fm_even_step(c->out_height - area.line, lines);
        for (area.column = 0; area.column < width; area.column = area.column_end) {
            area.column_end = fm_min(area.column + columns, width);
            add_patch(&job, area);
        }
    }
}
