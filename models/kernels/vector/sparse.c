/*
 * Both gradients of a convolution whose dy is mostly zeros. Max pooling leaves at most one value in
 * four, and ReLU about half of those, so here only the values that are left do any work:
 *
 *     dw[m]         += dy[m][y][x][row] * (the window of x at y, x, row)
 *     (that of dx)  += dy[m][y][x][row] * w[m]
 *
 * Rows no longer move in step, so the channels take their place in the lanes. Images are turned to
 * [rows][height][width][channels], with their padding, and weights to [outputs][taps][channels].
 * Channels are filled up with zeros to whole vectors. Where that would waste too many lanes, each
 * line of a window is filled up instead: it then reaches into the next pixels, with weights of
 * zero.
 */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/tiles.h"

enum {
    CHUNK_VECTORS = 10, /* of a window, held in registers while the terms go by */
    LEAST_CELLS = 64,   /* of dy in a block, for each output: fewer would not repay the chunks */
};

/* A value of dy that is not zero, and where its window starts in a turned image. */
typedef struct term {
    uint32_t window;
    float value;
} term;

typedef struct plan {
    size_t channels; /* perhaps filled up */
    size_t span;     /* floats in a line of a window, filled up */
    size_t line;     /* floats in a line of a turned image */
    size_t image;    /* floats in one row's turned image */
    size_t window;   /* floats in a window, and in one output's turned weights */
    size_t block_rows;
    size_t block_lines; /* of dy */
} plan;

/* Some lines of dy for some rows: as many as keep their part of a turned image in L1. */
typedef struct block {
    size_t row;
    size_t rows;
    size_t line;
    size_t lines;
} block;

/* Packed lines are not aligned, so they must save a third of the vectors to be worth it. */
static plan plan_of(const fm_conv *c)
{
    const size_t filled = fm_round_up(c->in_channels, FM_LANES);
    const size_t packed = fm_round_up(c->kernel * c->in_channels, FM_LANES);
    plan p = {.channels = 3 * packed <= 2 * c->kernel * filled ? c->in_channels : filled};
    p.span = fm_round_up(c->kernel * p.channels, FM_LANES);
    p.line = (c->width + 2 * c->pad) * p.channels;
    p.image = fm_kernels_pitch((c->height + 2 * c->pad) * p.line + p.span - c->kernel * p.channels);
    p.window = c->kernel * p.span;

    const size_t fitting = FM_L1_FLOATS * 3 / 2;
    const size_t least_lines = fm_divide_up(LEAST_CELLS, c->out_width);
    p.block_lines = fm_min(fm_max(fitting / p.line / c->stride, least_lines), c->out_height);
    p.block_rows = fm_max(fitting / p.image, fm_divide_up(least_lines, p.block_lines));
    return p;
}

static size_t most_terms(const fm_conv *c, const plan *p)
{
    return c->out_channels * p->block_rows * p->block_lines * c->out_width;
}

/* Not where the lanes would be mostly empty, or a window too small to repay finding the terms. */
bool fm_sparse_suits(const fm_conv *c)
{
    const plan p = plan_of(c);
    return c->sparse_dy && p.span <= 3 * c->kernel * c->in_channels &&
           c->in_channels * c->kernel * c->kernel >= (size_t)8 * FM_LANES &&
           p.block_rows * p.image <= UINT32_MAX;
}

/* The turned x and dx, the turned w and dw, where each output's terms end, and the terms. */
size_t fm_sparse_scratch(const fm_conv *c)
{
    if (!fm_sparse_suits(c))
        return 0;

    const plan p = plan_of(c);
    return 2 * (c->rows * p.image + c->out_channels * p.window) + c->out_channels +
           2 * (most_terms(c, &p) + 1);
}

/*
 * Without a branch, which would be mispredicted for every other value that is kept. Rows go
 * innermost, so that a term seldom reads what the one before it has just stored.
 */
static void list_terms(term *terms, uint32_t *ends, const fm_conv *c, const plan *p, block at,
                       const float *dy)
{
    const size_t pixel_step = c->stride * p->channels;
    const size_t image = p->image;
    const size_t rows = c->rows;
    const size_t width = c->out_width;
    size_t count = 0;

    for (size_t m = 0; m < c->out_channels; m++) {
        for (size_t line = at.line; line < at.line + at.lines; line++) {
            for (size_t x = 0; x < width; x++) {
                const float *values = dy + ((m * c->out_height + line) * width + x) * rows + at.row;
                const size_t start = x * pixel_step + line * c->stride * p->line;
                for (size_t row = 0; row < at.rows; row++) {
                    const float value = values[row];
                    terms[count] = (term){(uint32_t)(start + row * image), value};
                    count += value != 0;
                }
            }
        }
        ends[m] = (uint32_t)count;
    }
}

/* Some vectors of every window, and what to do them for. */
typedef struct chunk {
    size_t vectors;
    size_t at[CHUNK_VECTORS]; /* from the start of a window, in a turned image */
    float *image;
    float *weights; /* these vectors of output 0 */
    size_t window;
    size_t outputs;
    const term *terms;
    const uint32_t *ends;
} chunk;

FM_INLINE void gather(const chunk *k, size_t vectors)
{
    const term *t = k->terms;
    for (size_t m = 0; m < k->outputs; m++) {
        float *dw = k->weights + m * k->window;
        fm_vector sums[CHUNK_VECTORS] = {{0}};

        for (const term *end = k->terms + k->ends[m]; t < end; t++) {
            const float *window = k->image + t->window;
            const fm_vector value = fm_vector_of(t->value);
            FM_UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[v] =
                    fm_vector_fma(value, fm_vector_load(window + k->at[v], FM_LANES), sums[v]);
        }

        FM_UNROLL
        for (size_t v = 0; v < vectors; v++, dw += FM_LANES)
            fm_vector_store(dw, fm_vector_load(dw, FM_LANES) + sums[v], FM_LANES);
    }
}

FM_INLINE void scatter(const chunk *k, size_t vectors)
{
    const term *t = k->terms;
    for (size_t m = 0; m < k->outputs; m++) {
        fm_vector w[CHUNK_VECTORS];
        FM_UNROLL
        for (size_t v = 0; v < vectors; v++)
            w[v] = fm_vector_load(k->weights + m * k->window + v * FM_LANES, FM_LANES);

        for (const term *end = k->terms + k->ends[m]; t < end; t++) {
            float *window = k->image + t->window;
            const fm_vector value = fm_vector_of(t->value);
            FM_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                const fm_vector before = fm_vector_load(window + k->at[v], FM_LANES);
                fm_vector_store(window + k->at[v], fm_vector_fma(value, w[v], before), FM_LANES);
            }
        }
    }
}

typedef void chunk_job(const chunk *k, size_t vectors);

FM_INLINE void run_unrolled(const chunk *k, chunk_job *job)
{
    switch (k->vectors) {
    case 5:
        job(k, 5);
        break;
    case 6:
        job(k, 6);
        break;
    case 7:
        job(k, 7);
        break;
    case 8:
        job(k, 8);
        break;
    case 9:
        job(k, 9);
        break;
    default:
        FM_ASSERT(k->vectors == CHUNK_VECTORS);
        job(k, CHUNK_VECTORS);
    }
}

/* Takes the window in even chunks, none of which is below half of the largest. */
FM_INLINE void for_chunks(chunk k, const plan *p, chunk_job *job)
{
    size_t line = 0;
    size_t column = 0;

    for (size_t left = p->window / FM_LANES; left > 0; left -= k.vectors) {
        k.vectors = fm_even_step(left, CHUNK_VECTORS);
        for (size_t v = 0; v < k.vectors; v++) {
            k.at[v] = line * p->line + column;
            column += FM_LANES;
            if (column == p->span) {
                column = 0;
                line++;
            }
        }

        run_unrolled(&k, job);
        k.weights += k.vectors * FM_LANES;
    }
}

static size_t pixel_at(const fm_conv *c, const plan *p, size_t pixel)
{
    return (pixel / c->width + c->pad) * p->line + (pixel % c->width + c->pad) * p->channels;
}

/* Of a line of a window in the first channel, counting the lines of all outputs. */
static size_t weights_at(const fm_conv *c, size_t line)
{
    return (line / c->kernel * c->in_channels * c->kernel + line % c->kernel) * c->kernel;
}

/* The arrays in scratch. */
typedef struct turned {
    float *x;
    float *dw;
    float *dx; /* NULL if it is not wanted */
    float *w;
    uint32_t *ends;
    term *terms;
} turned;

static turned turn(float *scratch, const fm_conv *c, const plan *p, fm_conv_flow flow)
{
    const size_t images = c->rows * p->image;
    const size_t half = images + c->out_channels * p->window;
    const size_t pixels = c->height * c->width;
    const size_t taps = c->kernel * c->kernel;

    turned t = {scratch, scratch + images, flow.dx ? scratch + half : NULL,
                .w = scratch + half + images};
    t.ends = (void *)(scratch + 2 * half);
    t.terms = (void *)(t.ends + c->out_channels);
    memset(scratch, 0, (flow.dx ? 2 : 1) * half * sizeof *scratch);

    for (size_t pixel = 0; pixel < pixels; pixel++)
        fm_transpose(t.x + pixel_at(c, p, pixel), p->image, flow.x + pixel * c->rows,
                     pixels * c->rows, c->in_channels, c->rows);
    for (size_t line = 0; flow.dx && line < c->out_channels * c->kernel; line++)
        fm_transpose(t.w + line * p->span, p->channels, flow.w + weights_at(c, line), taps,
                     c->in_channels, c->kernel);
    return t;
}

static void turn_back(fm_conv_flow flow, const fm_conv *c, const plan *p, const turned *t)
{
    const size_t pixels = c->height * c->width;
    const size_t taps = c->kernel * c->kernel;

    for (size_t line = 0; line < c->out_channels * c->kernel; line++)
        fm_transpose(flow.dw + weights_at(c, line), taps, t->dw + line * p->span, p->channels,
                     c->kernel, c->in_channels);
    for (size_t pixel = 0; flow.dx && pixel < pixels; pixel++)
        fm_transpose(flow.dx + pixel * c->rows, pixels * c->rows, t->dx + pixel_at(c, p, pixel),
                     p->image, c->rows, c->in_channels);
}

static void add_block(const turned *t, const fm_conv *c, const plan *p, block at, const float *dy)
{
    list_terms(t->terms, t->ends, c, p, at, dy);

    chunk k = {.window = p->window, .outputs = c->out_channels, .terms = t->terms, .ends = t->ends};
    k.image = t->x + at.row * p->image;
    k.weights = t->dw;
    for_chunks(k, p, gather);

    if (t->dx) {
        k.image = t->dx + at.row * p->image;
        k.weights = t->w;
        for_chunks(k, p, scatter);
    }
}

void fm_sparse_gradients(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    const plan p = plan_of(c);
    const turned t = turn(scratch, c, &p, flow);

    block at;
    for (at.row = 0; at.row < c->rows; at.row += at.rows) {
        at.rows = fm_even_step(c->rows - at.row, p.block_rows);
        for (at.line = 0; at.line < c->out_height; at.line += at.lines) {
            at.lines = fm_even_step(c->out_height - at.line, p.block_lines);
            add_block(&t, c, &p, at, flow.dy);
        }
    }
    turn_back(flow, c, &p, &t);
}
