/* The transforms of Winograd's F(2 x 2, 3 x 3) and their adjoints, for winograd.c alone. */
#ifndef FM_MODELS_KERNELS_WINOGRAD_TRANSFORMS_H
#define FM_MODELS_KERNELS_WINOGRAD_TRANSFORMS_H

#include "models/kernels/vector/vector.h"

enum {
    POINTS = 16
};

/* One axis of a transform: the elements of both arrays are `step` vectors apart. */
typedef void axis_transform(fm_vector *to, const fm_vector *from, size_t step);

FM_INLINE void input_axis(fm_vector *v, const fm_vector *d, size_t step)
{
    v[0] = d[0] - d[2 * step];
    v[step] = d[step] + d[2 * step];
    v[2 * step] = d[2 * step] - d[step];
    v[3 * step] = d[step] - d[3 * step];
}

FM_INLINE void input_adjoint_axis(fm_vector *d, const fm_vector *v, size_t step)
{
    d[0] = v[0];
    d[step] = v[step] - v[2 * step] + v[3 * step];
    d[2 * step] = v[step] + v[2 * step] - v[0];
    d[3 * step] = -v[3 * step];
}

FM_INLINE void kernel_axis(fm_vector *u, const fm_vector *g, size_t step)
{
    u[0] = g[0];
    u[step] = (g[0] + g[2 * step] + g[step]) * 0.5F;
    u[2 * step] = (g[0] + g[2 * step] - g[step]) * 0.5F;
    u[3 * step] = g[2 * step];
}

FM_INLINE void kernel_adjoint_axis(fm_vector *g, const fm_vector *u, size_t step)
{
    g[0] = (u[step] + u[2 * step]) * 0.5F + u[0];
    g[step] = (u[step] - u[2 * step]) * 0.5F;
    g[2 * step] = (u[step] + u[2 * step]) * 0.5F + u[3 * step];
}

FM_INLINE void output_axis(fm_vector *y, const fm_vector *m, size_t step)
{
    y[0] = m[0] + m[step] + m[2 * step];
    y[step] = m[step] - m[2 * step] - m[3 * step];
}

FM_INLINE void output_adjoint_axis(fm_vector *m, const fm_vector *y, size_t step)
{
    m[0] = y[0];
    m[step] = y[0] + y[step];
    m[2 * step] = y[0] - y[step];
    m[3 * step] = -y[step];
}

/* Between a square of vectors and a tile's 16 points. Every square lies in a 4 x 4 array. */
typedef struct transform {
    axis_transform *axis;
    size_t side; /* of the square */
} transform;

#define INPUT ((transform){input_axis, 4})
#define INPUT_ADJOINT ((transform){input_adjoint_axis, 4})
#define KERNEL ((transform){kernel_axis, 3})
#define KERNEL_ADJOINT ((transform){kernel_adjoint_axis, 3})
#define OUTPUT ((transform){output_axis, 2})
#define OUTPUT_ADJOINT ((transform){output_adjoint_axis, 2})

FM_INLINE void apply(fm_vector square[POINTS], axis_transform *axis, size_t from_side,
                     size_t to_side)
{
    fm_vector half[POINTS];
    FM_UNROLL
    for (size_t x = 0; x < from_side; x++)
        axis(half + x, square + x, 4);
    FM_UNROLL
    for (size_t y = 0; y < to_side; y++)
        axis(square + 4 * y, half + 4 * y, 1);
}

/* Where the elements of a square lie. Those outside the image are ABSENT, and count as zeros. */
typedef struct places {
    size_t at[POINTS];
} places;

static const size_t ABSENT = SIZE_MAX;

FM_INLINE void spread_lanes(float *to, size_t step, const float *from, const places *in,
                            size_t lanes, transform t)
{
    fm_vector square[POINTS];
    FM_UNROLL
    for (size_t i = 0; i < POINTS; i++)
        if (i / 4 < t.side && i % 4 < t.side)
            square[i] =
                in->at[i] == ABSENT ? fm_vector_of(0) : fm_vector_load(from + in->at[i], lanes);

    apply(square, t.axis, t.side, 4);
    FM_UNROLL
    for (size_t i = 0; i < POINTS; i++)
        fm_vector_store(to + i * step, square[i], lanes);
}

/* From squares to points, for `count` floats side by side. */
FM_INLINE void spread(float *to, size_t step, const float *from, const places *in, size_t count,
                      transform t)
{
    size_t i = 0;
    for (; count - i >= FM_LANES; i += FM_LANES)
        spread_lanes(to + i, step, from + i, in, FM_LANES, t);
    if (i < count)
        spread_lanes(to + i, step, from + i, in, count - i, t);
}

/* What a collected value is added to: the value that is there, or else a constant. */
typedef struct base {
    bool is_there;
    float constant;
} base;

FM_INLINE void collect_lanes(float *to, const places *out, base onto, const float *from,
                             size_t step, size_t lanes, transform t)
{
    fm_vector square[POINTS];
    FM_UNROLL
    for (size_t i = 0; i < POINTS; i++)
        square[i] = fm_vector_load(from + i * step, lanes);

    apply(square, t.axis, 4, t.side);
    FM_UNROLL
    for (size_t i = 0; i < POINTS; i++) {
        if (i / 4 < t.side && i % 4 < t.side && out->at[i] != ABSENT) {
            float *at = to + out->at[i];
            const fm_vector before =
                onto.is_there ? fm_vector_load(at, lanes) : fm_vector_of(onto.constant);
            fm_vector_store(at, before + square[i], lanes);
        }
    }
}

/* From points to squares. */
FM_INLINE void collect(float *to, const places *out, base onto, const float *from, size_t step,
                       size_t count, transform t)
{
    size_t i = 0;
    for (; count - i >= FM_LANES; i += FM_LANES)
        collect_lanes(to + i, out, onto, from + i, step, FM_LANES, t);
    if (i < count)
        collect_lanes(to + i, out, onto, from + i, step, count - i, t);
}

#endif
