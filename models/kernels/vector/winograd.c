/*
 * 3 x 3 convolution by Winograd's F(2 x 2, 3 x 3) (Lavin and Gray, 2016): 16 multiplications for
 * each tile of 2 x 2 outputs, and not 36. For a kernel g and a tile's 4 x 4 inputs d:
 *
 *     u = G g G'      v = B' d B      m = the sum over channels of u * v      y = A' m A
 *
 * For each of the 16 points of a tile, that sum is a plain matrix product over a block of tiles:
 * m[outputs][tiles * rows] = u[outputs][channels] v[channels][tiles * rows]. The way back is the
 * adjoint of each step. The transforms only add and halve, so they cost no accuracy to speak of.
 */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/winograd_transforms.h"

enum {
    TAPS = 9,
    BLOCK_COLUMNS = 128,
    MOST_TILES = 32, /* in a block */

    /* Below these, the transforms cost more than the products save. */
    LEAST_CHANNELS = 32,
    LEAST_COLUMNS = 64,
    LEAST_ROWS = BLOCK_COLUMNS / MOST_TILES,
};

/* 16 matrices of one shape. */
typedef struct points {
    float *at;
    size_t pitch;
    size_t step; /* from one matrix to the next */
} points;

/* The arrays in scratch. */
typedef struct arrays {
    points u;     /* [outputs][channels], and on the way back [channels][outputs] */
    points du;    /* [outputs][channels] */
    points v;     /* [channels][columns], and then its gradient */
    points m;     /* [outputs][columns], or its gradient */
    float *spare; /* a row of kernels as [9][count], or one matrix of v transposed */
    size_t size;
} arrays;

/* Some tiles, and for each the places of its inputs and outputs within one channel. */
typedef struct block {
    size_t first;
    size_t tiles;
    size_t columns;
    places in[MOST_TILES];
    places out[MOST_TILES];
} block;

static size_t tile_count(const fm_conv *c)
{
    return fm_divide_up(c->out_height, 2) * fm_divide_up(c->out_width, 2);
}

static bool has_the_shape(const fm_conv *c)
{
    return c->kernel == 3 && c->stride == 1 &&
           fm_min(c->in_channels, c->out_channels) >= LEAST_CHANNELS;
}

bool fm_winograd_suits(const fm_conv *c)
{
    return has_the_shape(c) && c->rows >= LEAST_ROWS && tile_count(c) * c->rows >= LEAST_COLUMNS;
}

static points points_of(size_t rows, size_t columns)
{
    const size_t pitch = fm_kernels_pitch(columns);
    return (points){.pitch = pitch, .step = fm_kernels_pitch(rows * pitch)};
}

/* The arrays' shapes, before they have a place. */
static arrays measure(const fm_conv *c, bool backward)
{
    const size_t columns = fm_max(BLOCK_COLUMNS, c->rows);
    const points by_output = points_of(c->out_channels, c->in_channels);

    arrays a = {
        .u = backward ? points_of(c->in_channels, c->out_channels) : by_output,
        .du = backward ? by_output : (points){0},
        .v = points_of(c->in_channels, columns),
        .m = points_of(c->out_channels, columns),
    };
    a.size = POINTS * (a.u.step + a.du.step + a.v.step + a.m.step) +
             fm_max(columns * by_output.pitch, TAPS * a.u.pitch);
    return a;
}

static arrays lay_out(const fm_conv *c, float *scratch, bool backward)
{
    arrays a = measure(c, backward);
    a.u.at = scratch;
    a.du.at = a.u.at + POINTS * a.u.step;
    a.v.at = a.du.at + POINTS * a.du.step;
    a.m.at = a.v.at + POINTS * a.v.step;
    a.spare = a.m.at + POINTS * a.m.step;
    return a;
}

size_t fm_winograd_scratch(const fm_conv *c)
{
    return has_the_shape(c) ? fm_max(measure(c, false).size, measure(c, true).size) : 0;
}

/* Start with `first` and `tiles` at 0. */
static bool next_block(block *b, const fm_conv *c)
{
    b->first += b->tiles;
    b->tiles = fm_even_step(tile_count(c) - b->first, fm_max(BLOCK_COLUMNS / c->rows, 1));
    b->columns = b->tiles * c->rows;

    const size_t across = fm_divide_up(c->out_width, 2);
    for (size_t tile = 0; tile < b->tiles; tile++) {
        for (size_t i = 0; i < POINTS; i++) {
            const size_t y = (b->first + tile) / across * 2 + i / 4;
            const size_t x = (b->first + tile) % across * 2 + i % 4;
            const bool is_output = y < c->out_height && x < c->out_width;
            b->out[tile].at[i] = is_output ? (y * c->out_width + x) * c->rows : ABSENT;

            /* In the padding before the image these wrap around, and so are past its end too. */
            const bool is_input = y - c->pad < c->height && x - c->pad < c->width;
            b->in[tile].at[i] =
                is_input ? ((y - c->pad) * c->width + x - c->pad) * c->rows : ABSENT;
        }
    }
    return b->tiles > 0;
}

static places kernel_places(size_t pitch)
{
    places taps = {{0}};
    for (size_t tap = 0; tap < TAPS; tap++)
        taps.at[tap / 3 * 4 + tap % 3] = tap * pitch;
    return taps;
}

/* `w` is a matrix of `rows` by `columns` kernels. */
static void spread_kernels(const arrays *a, fm_matrix w, size_t rows, size_t columns)
{
    const places taps = kernel_places(a->u.pitch);
    for (size_t row = 0; row < rows; row++) {
        fm_transpose(a->spare, a->u.pitch, w.at + row * w.row_step, w.column_step, columns, TAPS);
        spread(a->u.at + row * a->u.pitch, a->u.step, a->spare, &taps, columns, KERNEL);
    }
}

static void collect_kernels(float *dw, const arrays *a, const fm_conv *c)
{
    const places taps = kernel_places(a->du.pitch);
    for (size_t m = 0; m < c->out_channels; m++) {
        collect(a->spare, &taps, (base){0}, a->du.at + m * a->du.pitch, a->du.step, c->in_channels,
                KERNEL_ADJOINT);
        fm_transpose(dw + m * c->in_channels * TAPS, TAPS, a->spare, a->du.pitch, TAPS,
                     c->in_channels);
    }
}

static void spread_inputs(points v, const fm_conv *c, const block *b, const float *x)
{
    for (size_t channel = 0; channel < c->in_channels; channel++)
        for (size_t tile = 0; tile < b->tiles; tile++)
            spread(v.at + channel * v.pitch + tile * c->rows, v.step,
                   x + channel * c->height * c->width * c->rows, &b->in[tile], c->rows, INPUT);
}

static fm_matrix matrix_at(points p, size_t point)
{
    return (fm_matrix){p.at + point * p.step, p.pitch, 1};
}

/* to = a b, for each point */
static void multiply_points(points to, points a, points b, size_t rows, size_t columns,
                            size_t depth)
{
    for (size_t point = 0; point < POINTS; point++)
        fm_multiply_matrices(&(fm_product){rows, columns, depth, matrix_at(a, point),
                                           matrix_at(b, point), to.at + point * to.step, to.pitch,
                                           .scale = 1});
}

void fm_winograd_forward(float *y, const fm_conv *c, const float *x, const float *w,
                         const float *bias, float *scratch)
{
    const arrays a = lay_out(c, scratch, false);
    const size_t plane = c->out_height * c->out_width * c->rows;
    spread_kernels(&a, (fm_matrix){w, c->in_channels * TAPS, TAPS}, c->out_channels,
                   c->in_channels);

    for (block b = {0}; next_block(&b, c);) {
        spread_inputs(a.v, c, &b, x);
        multiply_points(a.m, a.u, a.v, c->out_channels, b.columns, c->in_channels);

        for (size_t m = 0; m < c->out_channels; m++)
            for (size_t tile = 0; tile < b.tiles; tile++)
                collect(y + m * plane, &b.out[tile], (base){.constant = bias ? bias[m] : 0},
                        a.m.at + m * a.m.pitch + tile * c->rows, a.m.step, c->rows, OUTPUT);
    }
}

/* du += dm v'. With v transposed first, the sum runs in strips: it is too short for dot tiles. */
static void add_kernel_gradients(const arrays *a, const fm_conv *c, const block *b)
{
    for (size_t point = 0; point < POINTS; point++) {
        fm_transpose(a->spare, a->du.pitch, matrix_at(a->v, point).at, a->v.pitch, c->in_channels,
                     b->columns);
        fm_multiply_matrices(
            &(fm_product){c->out_channels, c->in_channels, b->columns, matrix_at(a->m, point),
                          .b = {a->spare, a->du.pitch, 1}, .c = a->du.at + point * a->du.step,
                          .c_step = a->du.pitch, .scale = 1, .keep = b->first == 0 ? 0.0F : 1.0F});
    }
}

static void add_input_gradients(float *dx, const arrays *a, const fm_conv *c, const block *b)
{
    multiply_points(a->v, a->u, a->m, c->in_channels, b->columns, c->out_channels);

    for (size_t channel = 0; channel < c->in_channels; channel++)
        for (size_t tile = 0; tile < b->tiles; tile++)
            collect(dx + channel * c->height * c->width * c->rows, &b->in[tile],
                    (base){.is_there = true}, a->v.at + channel * a->v.pitch + tile * c->rows,
                    a->v.step, c->rows, INPUT_ADJOINT);
}

void fm_winograd_gradients(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    const arrays a = lay_out(c, scratch, true);
    const size_t plane = c->out_height * c->out_width * c->rows;
    if (flow.dx) {
        spread_kernels(&a, (fm_matrix){flow.w, TAPS, c->in_channels * TAPS}, c->in_channels,
                       c->out_channels);
        memset(flow.dx, 0, c->in_channels * c->height * c->width * c->rows * sizeof *flow.dx);
    }

    for (block b = {0}; next_block(&b, c);) {
        for (size_t m = 0; m < c->out_channels; m++)
            for (size_t tile = 0; tile < b.tiles; tile++)
                spread(a.m.at + m * a.m.pitch + tile * c->rows, a.m.step, flow.dy + m * plane,
                       &b.out[tile], c->rows, OUTPUT_ADJOINT);

        spread_inputs(a.v, c, &b, flow.x);
        add_kernel_gradients(&a, c, &b);
        if (flow.dx)
            add_input_gradients(flow.dx, &a, c, &b);
    }
    collect_kernels(flow.dw, &a, c);
}
