/* Matrix products, straight from where the operands lie: at small batches, packing costs more than
 * it saves. */
#include "models/kernels/vector/parts.h"
#include "models/kernels/vector/tiles.h"

/* For `b` with contiguous rows. */
static void multiply_by_strips(const fm_product *p)
{
    static const fm_tap whole = {0, 0};
    fm_strip strip = {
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
        const size_t span = fm_strip_span(strip.depth);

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

/* Rows `first` and on of c, as many as a dot tile has columns, over one block of the depth. */
static void dot_rows(const fm_product *p, size_t first, size_t k, size_t length)
{
    const size_t count = fm_min(p->rows - first, FM_DOT_COLUMNS);
    const float keep = k == 0 ? p->keep : 1;

    fm_dots dots = {.runs = 1, .length = length, .a_row = p->b.column_step};
    for (size_t i = 0; i < FM_DOT_COLUMNS; i++)
        dots.b[i] = p->a.at + (first + fm_min(i, count - 1)) * p->a.row_step + k;

    for (size_t j = 0; j < p->columns; j += dots.rows) {
        dots.rows = fm_even_step(p->columns - j, FM_DOT_ROWS);
        dots.a = p->b.at + j * dots.a_row + k;

        fm_quad sums[FM_DOT_ROWS];
        fm_dots_run(sums, &dots);

        for (size_t i = 0; i < count; i++) {
            float *c = p->c + (first + i) * p->c_step + j;
            for (size_t n = 0; n < dots.rows; n++)
                c[n] = p->scale * sums[n][i] + (keep == 0 ? 0 : keep * c[n]);
        }
    }
}

/* For `a` with contiguous rows, and `b` with contiguous columns. */
static void multiply_by_dots(const fm_product *p)
{
    for (size_t k = 0, length; k < p->depth; k += length) {
        length = fm_round_up(fm_even_step(p->depth - k, FM_DOT_LENGTH), FM_LANES);
        length = fm_min(length, p->depth - k);
        for (size_t i = 0; i < p->rows; i += FM_DOT_COLUMNS)
            dot_rows(p, i, k, length);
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
