/* Matrix products, from where the operands lie: at small batches, packing does not repay. */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/tiles.h"

/* For `b` with contiguous rows. A strip of `a` stays in L1 while a block of `b` streams from L2. */
static void multiply_by_strips(const fm_product *p)
{
    static const fm_tap whole = {0, 0};
    fm_tile_strip strip = {
        .taps = &whole,
        .tap_count = 1,
        .a_row = p->a.row_step,
        .a_depth = p->a.column_step,
        .b_depth = p->b.row_step,
        .c_row = p->c_step,
        .scale = p->scale,
    };

    for (size_t k = 0; k < p->depth; k += strip.depth) {
        strip.depth = fm_even_step(p->depth - k, FM_STRIP_DEPTH);
        strip.keep = k == 0 ? p->keep : 1;
        const size_t span = fm_strip_span(strip.depth, FM_L2_FLOATS);

        for (size_t j = 0; j < p->columns; j += strip.columns) {
            strip.columns = fm_min(p->columns - j, span);
            strip.b = p->b.at + k * strip.b_depth + j;

            for (size_t i = 0; i < p->rows; i += strip.rows) {
                strip.rows = fm_even_step(p->rows - i, FM_STRIP_ROWS);
                strip.a = p->a.at + i * strip.a_row + k * strip.a_depth;
                strip.c = p->c + i * strip.c_row + j;
                fm_strip_run(&strip);
            }
        }
    }
}

FM_INLINE void blend(float *c, fm_quad value, float keep, size_t count)
{
    fm_quad before = {0};
    if (keep != 0)
        memcpy(&before, c, count * sizeof *c);
    value += keep * before;
    memcpy(c, &value, count * sizeof *c);
}

/* Columns `first` and on of c, as many as a dot tile has, over one block of the depth. */
static void dot_columns(const fm_product *p, size_t first, size_t k, size_t length)
{
    const size_t count = fm_min(p->columns - first, FM_DOT_COLUMNS);
    const float keep = k == 0 ? p->keep : 1;

    fm_dots dots = {.runs = 1, .length = length, .a_row = p->a.row_step};
    for (size_t j = 0; j < FM_DOT_COLUMNS; j++)
        dots.b[j] = p->b.at + (first + fm_min(j, count - 1)) * p->b.column_step + k;

    for (size_t i = 0; i < p->rows; i += dots.rows) {
        dots.rows = fm_even_step(p->rows - i, FM_DOT_ROWS);
        dots.a = p->a.at + i * dots.a_row + k;

        fm_quad sums[FM_DOT_ROWS];
        fm_dots_run(sums, &dots);

        for (size_t n = 0; n < dots.rows; n++) {
            float *c = p->c + (i + n) * p->c_step + first;
            if (count == FM_DOT_COLUMNS)
                blend(c, p->scale * sums[n], keep, FM_DOT_COLUMNS);
            else
                blend(c, p->scale * sums[n], keep, count);
        }
    }
}

/* For `a` with contiguous rows, and `b` with contiguous columns. */
static void multiply_by_dots(const fm_product *p)
{
    for (size_t k = 0, length; k < p->depth; k += length) {
        length = fm_round_up(fm_even_step(p->depth - k, FM_DOT_LENGTH), FM_LANES);
        length = fm_min(length, p->depth - k);
        for (size_t j = 0; j < p->columns; j += FM_DOT_COLUMNS)
            dot_columns(p, j, k, length);
    }
}

void fm_multiply_matrices(const fm_product *p)
{
    if (p->b.column_step == 1) {
        multiply_by_strips(p);
    } else {
        FM_ASSERT(p->a.column_step == 1 && p->b.row_step == 1);
        multiply_by_dots(p);
    }
}
