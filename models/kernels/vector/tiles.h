/*
 * The two register tiles that carry every product.
 *
 * A strip broadcasts single elements of one operand against vectors of the other: it suits a
 * product whose result has a contiguous axis in common with an operand. A dot tile multiplies
 * vectors of both and sums their lanes at the end: it suits a sum along a contiguous axis.
 */
#ifndef FM_MODELS_KERNELS_TILES_H
#define FM_MODELS_KERNELS_TILES_H

#include "models/kernels/vector/vector.h"

#define fm_strip_run FM_IN_SET(fm_strip_run)
#define fm_dots_run FM_IN_SET(fm_dots_run)

enum {
    FM_STRIP_COLUMNS = FM_STRIP_VECTORS * FM_LANES, /* of a full tile */

    /* Blocking, in floats. These suit 32 KiB of L1 and 512 KiB of L2, and do no harm with more. */
    FM_L1_FLOATS = 4096,  /* of the operand that is used again and again */
    FM_L2_FLOATS = 40960, /* of the operand that streams past it */
    FM_STRIP_DEPTH = 256,
    FM_DOT_LENGTH = FM_L1_FLOATS / FM_DOT_COLUMNS,
};

/* Where one term of a convolution starts in each operand. A plain product has one tap, {0, 0}. */
typedef struct fm_tap {
    size_t a;
    size_t b;
} fm_tap;

/*
 * With sum(i, j) = the sum over taps t and k < depth of
 *
 *     a[t.a + i * a_row + k * a_depth] * b[t.b + k * b_depth + j]
 *
 * c[i * c_row + j] becomes scale * sum(i, j) + (keep ? keep * itself : bias ? bias[i] : 0).
 */
typedef struct fm_tile_strip {
    size_t rows; /* 1 to FM_STRIP_ROWS */
    size_t columns;
    size_t depth; /* at least 1 */
    const fm_tap *taps;
    size_t tap_count;
    const float *a;
    size_t a_row;
    size_t a_depth;
    const float *b;
    size_t b_depth;
    float *c;
    size_t c_row;
    float scale;
    float keep;
    const float *bias;
} fm_tile_strip;

void fm_strip_run(const fm_tile_strip *strip);

/* The widest block of columns, in whole tiles, for which `depth` rows of `b` fit in `floats`. */
static inline size_t fm_strip_span(size_t depth, size_t floats)
{
    return fm_max(floats / fm_max(depth, 1) / FM_STRIP_COLUMNS, 1) * FM_STRIP_COLUMNS;
}

/*
 * sums[i][j] = the sum over n < runs and k < length of
 *
 *     a[i * a_row + n * a_run + k] * b[j][n * b_run + k]
 */
typedef struct fm_dots {
    size_t rows; /* 1 to FM_DOT_ROWS */
    size_t runs;
    size_t length;
    const float *a;
    size_t a_row;
    size_t a_run;
    const float *b[FM_DOT_COLUMNS];
    size_t b_run;
} fm_dots;

void fm_dots_run(fm_quad sums[FM_DOT_ROWS], const fm_dots *dots);

#endif
