#include "models/kernels/vector/stage.h"

static fm_stage with_steps(fm_stage stage)
{
    stage.channel_step = fm_kernels_pitch(stage.phases * stage.cells * stage.rows);
    stage.line_step = fm_kernels_pitch(stage.channels * stage.channel_step);
    stage.size = stage.lines * stage.line_step;
    return stage;
}

fm_stage fm_stage_of_input(const fm_conv *c)
{
    return with_steps((fm_stage){
        .channels = c->in_channels,
        .height = c->height,
        .width = c->width,
        .rows = c->rows,
        .margin = c->pad,
        .lines = (c->out_height - 1) * c->stride + c->kernel,
        .stride = c->stride,
        .phases = fm_min(c->stride, c->kernel),
        .cells = c->out_width + (c->kernel - 1) / c->stride,
    });
}

fm_stage fm_stage_of_gradient(const fm_conv *c)
{
    const size_t margin = (c->kernel - 1 - fm_min(c->pad, c->kernel - 1)) / c->stride;
    return with_steps((fm_stage){
        .channels = c->out_channels,
        .height = c->out_height,
        .width = c->out_width,
        .rows = c->rows,
        .margin = margin,
        .lines = margin + (c->height - 1 + c->pad) / c->stride + 1,
        .stride = 1,
        .phases = 1,
        .cells = margin + (c->width - 1 + c->pad) / c->stride + 1,
    });
}

/* The first n, up to `limit`, for which n * stride + start is at least `bound`. */
static size_t first_at(size_t bound, size_t start, size_t stride, size_t limit)
{
    return start >= bound ? 0 : fm_min(fm_divide_up(bound - start, stride), limit);
}

static void fill_phase(float *cells, const fm_stage *s, size_t phase, const float *line)
{
    const size_t first = first_at(s->margin, phase, s->stride, s->cells);
    const size_t end = first_at(s->margin + s->width, phase, s->stride, s->cells);
    memset(cells, 0, first * s->rows * sizeof *cells);
    memset(cells + end * s->rows, 0, (s->cells - end) * s->rows * sizeof *cells);

    const size_t pixels = s->stride == 1 ? end - first : 1;
    for (size_t cell = first; cell < end; cell += pixels)
        memcpy(cells + cell * s->rows, line + (cell * s->stride + phase - s->margin) * s->rows,
               pixels * s->rows * sizeof *cells);
}

void fm_stage_fill(float *staged, const fm_stage *s, const float *image)
{
    for (size_t line = 0; line < s->lines; line++) {
        float *to = staged + line * s->line_step;
        const size_t y = line - s->margin;
        if (y >= s->height) {
            memset(to, 0, s->line_step * sizeof *to);
            continue;
        }

        for (size_t channel = 0; channel < s->channels; channel++)
            for (size_t phase = 0; phase < s->phases; phase++)
                fill_phase(to + channel * s->channel_step + phase * s->cells * s->rows, s, phase,
                           image + (channel * s->height + y) * s->width * s->rows);
    }
}

void fm_window_forward(fm_window *window, const fm_conv *c, const fm_stage *input)
{
    window->y = (fm_axis){c->out_height, c->stride * input->line_step, .count = c->kernel};
    window->x = (fm_axis){c->out_width, c->rows, .count = c->kernel};

    for (size_t k = 0; k < c->kernel; k++) {
        window->y.taps[k] = (fm_reach){
            .weight = k * c->kernel,
            .source = k * input->line_step,
            .first = first_at(c->pad, k, c->stride, c->out_height),
            .end = first_at(c->pad + c->height, k, c->stride, c->out_height),
        };
        window->x.taps[k] = (fm_reach){
            .weight = k,
            .source = (k % c->stride * input->cells + k / c->stride) * c->rows,
            .first = first_at(c->pad, k, c->stride, c->out_width),
            .end = first_at(c->pad + c->width, k, c->stride, c->out_width),
        };
    }
}

/* Pixel `start` + n * stride of dx takes from pixel n + (start + pad - k) / stride of dy. */
static void add_backward_taps(fm_axis *axis, const fm_conv *c, size_t start, size_t margin,
                              size_t extent, size_t weight_step)
{
    for (size_t k = (start + c->pad) % c->stride; k < c->kernel; k += c->stride) {
        const size_t cell = (margin * c->stride + start + c->pad - k) / c->stride;
        axis->taps[axis->count++] = (fm_reach){
            .weight = k * weight_step,
            .source = cell * axis->step,
            .first = first_at(margin, cell, 1, axis->outputs),
            .end = first_at(margin + extent, cell, 1, axis->outputs),
        };
    }
}

void fm_window_backward(fm_window *window, const fm_conv *c, const fm_stage *gradient, size_t y,
                        size_t x)
{
    window->y = (fm_axis){fm_divide_up(c->height - y, c->stride), .step = gradient->line_step};
    window->x = (fm_axis){fm_divide_up(c->width - x, c->stride), .step = c->rows};
    add_backward_taps(&window->y, c, y, gradient->margin, c->out_height, c->kernel);
    add_backward_taps(&window->x, c, x, gradient->margin, c->out_width, 1);
}
