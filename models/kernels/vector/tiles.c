/* Each tile is written once, and unrolled by the compiler for every size that it is called with. */
#include "models/kernels/vector/tiles.h"

/* `rows` and `vectors` are constants. The last vector has `lanes` lanes. */
typedef struct tile_size {
    size_t rows;
    size_t vectors;
    size_t lanes;
} tile_size;

typedef fm_vector strip_sums[FM_STRIP_ROWS][FM_STRIP_VECTORS];

FM_INLINE void strip_step(strip_sums sums, const float *a, size_t a_row, const float *b,
                          tile_size size)
{
    fm_vector right[FM_STRIP_VECTORS];
    FM_UNROLL
    for (size_t v = 0; v < size.vectors; v++)
        right[v] = fm_vector_load(b + v * FM_LANES, size.lanes);

    FM_UNROLL
    for (size_t i = 0; i < size.rows; i++) {
        const fm_vector left = fm_vector_of(a[i * a_row]);
        FM_UNROLL
        for (size_t v = 0; v < size.vectors; v++)
            sums[i][v] = fm_vector_fma(left, right[v], sums[i][v]);
    }
}

/* How a tile ends. Each is a constant, since a short product spends much of its time here. */
typedef enum ending {
    REPLACE,
    ADD,
    BLEND,
} ending;

FM_INLINE void strip_store(float *c, strip_sums sums, const fm_tile_strip *s, tile_size size,
                           ending how)
{
    const fm_vector scale = fm_vector_of(s->scale);
    const fm_vector keep = fm_vector_of(s->keep);
    const float *bias = s->bias;
    const size_t c_row = s->c_row;

    FM_UNROLL
    for (size_t i = 0; i < size.rows; i++) {
        FM_UNROLL
        for (size_t v = 0; v < size.vectors; v++) {
            float *at = c + i * c_row + v * FM_LANES;
            const fm_vector base = how == REPLACE ? fm_vector_of(bias ? bias[i] : 0)
                                   : how == ADD   ? fm_vector_load(at, size.lanes)
                                                  : fm_vector_load(at, size.lanes) * keep;
            fm_vector_store(at, fm_vector_fma(sums[i][v], scale, base), size.lanes);
        }
    }
}

FM_INLINE void strip_tile(const fm_tile_strip *s, size_t column, tile_size size)
{
    strip_sums sums = {{{0}}};
    const fm_tap *const end = s->taps + s->tap_count;

    /* On an image of one channel, setting up an inner loop would cost as much as its one step. */
    if (s->depth == 1) {
        for (const fm_tap *tap = s->taps; tap < end; tap++)
            strip_step(sums, s->a + tap->a, s->a_row, s->b + column + tap->b, size);
    } else {
        for (const fm_tap *tap = s->taps; tap < end; tap++) {
            const float *a = s->a + tap->a;
            const float *b = s->b + column + tap->b;
            for (size_t k = 0; k < s->depth; k++)
                strip_step(sums, a + k * s->a_depth, s->a_row, b + k * s->b_depth, size);
        }
    }

    if (s->keep == 0)
        strip_store(s->c + column, sums, s, size, REPLACE);
    else if (s->keep == 1)
        strip_store(s->c + column, sums, s, size, ADD);
    else
        strip_store(s->c + column, sums, s, size, BLEND);
}

FM_INLINE void strip_of(const fm_tile_strip *s, size_t rows)
{
    size_t column = 0;
    for (; s->columns - column >= FM_STRIP_COLUMNS; column += FM_STRIP_COLUMNS)
        strip_tile(s, column, (tile_size){rows, FM_STRIP_VECTORS, FM_LANES});

    const size_t vectors = (s->columns - column) / FM_LANES;
    if (vectors == 1)
        strip_tile(s, column, (tile_size){rows, 1, FM_LANES});
#if FM_STRIP_VECTORS == 4
    if (vectors == 2)
        strip_tile(s, column, (tile_size){rows, 2, FM_LANES});
    if (vectors == 3)
        strip_tile(s, column, (tile_size){rows, 3, FM_LANES});
#endif

    const size_t lanes = s->columns % FM_LANES;
    if (lanes > 0)
        strip_tile(s, s->columns - lanes, (tile_size){rows, 1, lanes});
}

void fm_strip_run(const fm_tile_strip *strip)
{
    switch (strip->rows) {
    case 1:
        strip_of(strip, 1);
        break;
    case 2:
        strip_of(strip, 2);
        break;
    case 3:
        strip_of(strip, 3);
        break;
    case 4:
        strip_of(strip, 4);
        break;
    case 5:
        strip_of(strip, 5);
        break;
    default:
        strip_of(strip, FM_STRIP_ROWS);
    }
}

typedef fm_vector dot_sums[FM_DOT_ROWS][FM_DOT_COLUMNS];

FM_INLINE void dot_step(dot_sums sums, const fm_dots *d, size_t a_at, size_t b_at, size_t rows,
                        size_t lanes)
{
    fm_vector left[FM_DOT_ROWS];
    FM_UNROLL
    for (size_t i = 0; i < rows; i++)
        left[i] = fm_vector_load(d->a + i * d->a_row + a_at, lanes);

    FM_UNROLL
    for (size_t j = 0; j < FM_DOT_COLUMNS; j++) {
        const fm_vector right = fm_vector_load(d->b[j] + b_at, lanes);
        FM_UNROLL
        for (size_t i = 0; i < rows; i++)
            sums[i][j] = fm_vector_fma(left[i], right, sums[i][j]);
    }
}

FM_INLINE void dots_of(fm_quad *out, const fm_dots *d, size_t rows)
{
    const size_t lanes = d->length % FM_LANES;
    const size_t whole = d->length - lanes;

    dot_sums sums = {{{0}}};
    for (size_t n = 0; n < d->runs; n++)
        for (size_t k = 0; k < whole; k += FM_LANES)
            dot_step(sums, d, n * d->a_run + k, n * d->b_run + k, rows, FM_LANES);
    for (size_t n = 0; lanes > 0 && n < d->runs; n++)
        dot_step(sums, d, n * d->a_run + whole, n * d->b_run + whole, rows, lanes);

    FM_UNROLL
    for (size_t i = 0; i < rows; i++)
        out[i] = fm_vector_sums(sums[i]);
}

void fm_dots_run(fm_quad sums[FM_DOT_ROWS], const fm_dots *dots)
{
    switch (dots->rows) {
    case 1:
        dots_of(sums, dots, 1);
        break;
    case 2:
        dots_of(sums, dots, 2);
        break;
#if FM_DOT_ROWS == 6
    case 3:
        dots_of(sums, dots, 3);
        break;
    case 4:
        dots_of(sums, dots, 4);
        break;
    case 5:
        dots_of(sums, dots, 5);
        break;
#endif
    default:
        dots_of(sums, dots, FM_DOT_ROWS);
    }
}
