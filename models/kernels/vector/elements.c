/* The kernels that make one pass over memory. Plain loops where the compiler vectorises them. */
#include "models/kernels/vector/parts.h"

#include <math.h>

static void widen(float *restrict y, const uint8_t *restrict x, size_t count, float scale,
                  float shift)
{
    for (size_t i = 0; i < count; i++)
        y[i] = scale * (float)x[i] + shift;
}

static void affine(float *y, const float *x, size_t count, float scale, float shift)
{
    for (size_t i = 0; i < count; i++)
        y[i] = scale * x[i] + shift;
}

static void add(float *y, const float *a, const float *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = a[i] + b[i];
}

static float sum(const float *x, size_t count)
{
    fm_vector sums[4] = {{0}};
    size_t i = 0;
    while (count - i >= FM_COUNT(sums) * FM_LANES)
        for (size_t v = 0; v < FM_COUNT(sums); v++, i += FM_LANES)
            sums[v] += fm_vector_load(x + i, FM_LANES);
    for (; i < count; i += FM_LANES)
        sums[0] += fm_vector_load(x + i, count - i);

    const fm_quad quad = fm_vector_sums(sums);
    return (quad[0] + quad[1]) + (quad[2] + quad[3]);
}

FM_INLINE void transpose_four(float *y, size_t y_step, const float *x, size_t x_step)
{
    fm_quad in[4];
    for (size_t i = 0; i < 4; i++)
        memcpy(&in[i], x + i * x_step, sizeof *in);

    const fm_quad low01 = FM_QUAD_PICK(in[0], in[1], 0, 4, 1, 5);
    const fm_quad high01 = FM_QUAD_PICK(in[0], in[1], 2, 6, 3, 7);
    const fm_quad low23 = FM_QUAD_PICK(in[2], in[3], 0, 4, 1, 5);
    const fm_quad high23 = FM_QUAD_PICK(in[2], in[3], 2, 6, 3, 7);
    const fm_quad out[4] = {
        FM_QUAD_PICK(low01, low23, 0, 1, 4, 5),
        FM_QUAD_PICK(low01, low23, 2, 3, 6, 7),
        FM_QUAD_PICK(high01, high23, 0, 1, 4, 5),
        FM_QUAD_PICK(high01, high23, 2, 3, 6, 7),
    };

    for (size_t j = 0; j < 4; j++)
        memcpy(y + j * y_step, &out[j], sizeof *out);
}

void fm_transpose(float *y, size_t y_step, const float *x, size_t x_step, size_t height,
                  size_t width)
{
    if (height < 4 || width < 4) {
        for (size_t i = 0; i < height; i++)
            for (size_t j = 0; j < width; j++)
                y[j * y_step + i] = x[i * x_step + j];
        return;
    }

    /* A last block that would stick out steps back over its neighbour instead. */
    for (size_t down = 0; down < height; down += 4) {
        const size_t i = fm_min(down, height - 4);
        for (size_t across = 0; across < width; across += 4) {
            const size_t j = fm_min(across, width - 4);
            transpose_four(y + j * y_step + i, y_step, x + i * x_step + j, x_step);
        }
    }
}

/* Written so that a NaN passes through. */
static void relu(float *restrict y, const float *restrict x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] < 0 ? 0 : x[i];
}

static void relu_gradient(float *restrict dx, const float *restrict dy, const float *restrict y,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float gradient = dy[i];
        dx[i] = y[i] > 0 ? gradient : 0;
    }
}

/* e^x - 1 = 2^n (e^r - 1) + (2^n - 1), where x = n ln 2 + r. For |x| up to 20. */
FM_INLINE fm_vector exp_minus_one(fm_vector x)
{
    const float rounder = 0x1.8p23F;
    const fm_vector n = (x * (float)M_LOG2E + rounder) - rounder;
    const fm_vector r = (x - n * 0.693359375F) + n * 2.12194440e-4F; /* ln 2 in two parts */

    static const float factorials[] = {5040, 720, 120, 24, 6, 2, 1};
    fm_vector series = {0};
    for (size_t i = 0; i < FM_COUNT(factorials); i++)
        series = fm_vector_fma(series, r, fm_vector_of(1 / factorials[i]));

    const fm_mask exponent = (__builtin_convertvector(n, fm_mask) + 127) & 255;
    const fm_vector power = (fm_vector)(exponent << 23);
    return fm_vector_fma(power, series * r, power - 1);
}

static void hyperbolic_tangent(float *y, const float *x, size_t count)
{
    const float flat = 10; /* from here on, tanh rounds to 1 */
    for (size_t i = 0; i < count; i += FM_LANES) {
        fm_vector v = fm_vector_load(x + i, count - i);
        v = fm_vector_select(v > flat, fm_vector_of(flat), v);
        v = fm_vector_select(v < -flat, fm_vector_of(-flat), v);

        const fm_vector grown = exp_minus_one(v + v);
        fm_vector_store(y + i, grown / (grown + 2), count - i);
    }
}

static void tanh_gradient(float *restrict dx, const float *restrict dy, const float *restrict y,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        dx[i] = dy[i] * (1 - y[i] * y[i]);
}

static void moments(float *sums, float *products, const fm_centred *in)
{
    for (size_t row = 0; row < in->rows; row += FM_LANES) {
        const size_t left = in->rows - row;
        const fm_vector a_centre = fm_vector_load(in->a_centre + row, left);
        const fm_vector b_centre = fm_vector_load(in->b_centre + row, left);

        fm_vector total = {0};
        fm_vector product = {0};
        for (size_t at = row; at < in->lines * in->rows; at += in->rows) {
            const fm_vector a = fm_vector_load(in->a + at, left) - a_centre;
            total += a;
            product += a * (fm_vector_load(in->b + at, left) - b_centre);
        }
        fm_vector_store(sums + row, total, left);
        fm_vector_store(products + row, product, left);
    }
}

static void combine(float *restrict y, const fm_centred *in, const float *a_gain,
                    const float *b_gain, const float *shift)
{
    const fm_centred c = *in;
    for (size_t at = 0; at < c.lines * c.rows; at += c.rows) {
        for (size_t row = 0; row < c.rows; row += FM_LANES) {
            const size_t left = c.rows - row;
            const fm_vector a =
                fm_vector_load(c.a + at + row, left) - fm_vector_load(c.a_centre + row, left);
            const fm_vector b =
                fm_vector_load(c.b + at + row, left) - fm_vector_load(c.b_centre + row, left);

            fm_vector out = fm_vector_load(shift + row, left);
            out = fm_vector_fma(a, fm_vector_load(a_gain + row, left), out);
            out = fm_vector_fma(b, fm_vector_load(b_gain + row, left), out);
            fm_vector_store(y + at + row, out, left);
        }
    }
}

static void sgd(float *restrict w, float *restrict velocity, const float *restrict g, size_t count,
                fm_sgd_step step)
{
    for (size_t i = 0; i < count; i++) {
        float change = g[i] + step.weight_decay * w[i];
        if (step.momentum != 0) {
            velocity[i] = step.momentum * velocity[i] + change;
            change = step.nesterov ? change + step.momentum * velocity[i] : velocity[i];
        }
        w[i] -= step.rate * change;
    }
}

static void adam(float *restrict w, float *restrict mean, float *restrict square,
                 const float *restrict g, size_t count, fm_adam_step step)
{
    for (size_t i = 0; i < count; i++) {
        const float gradient = g[i] + step.weight_decay * w[i];
        mean[i] += step.mean_gain * (gradient - mean[i]);
        square[i] += step.square_gain * (gradient * gradient - square[i]);

        const float spread = sqrtf(square[i]) * step.root_gain + step.eps;
        w[i] = step.shrink * w[i] - step.rate * mean[i] / spread;
    }
}

/* As integers, magnitudes keep their order, with infinity and then NaN on top. */
typedef union float_bits {
    float value;
    int32_t bits;
} float_bits;

FM_INLINE int32_t larger(int32_t so_far, float value)
{
    const int32_t bits = (float_bits){value}.bits & INT32_MAX;
    return bits > so_far ? bits : so_far;
}

static float magnitude(const float *x, size_t count)
{
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = larger(largest, x[i]);
    return (float_bits){.bits = largest}.value;
}

static float distance(const float *x, const float *base, size_t count)
{
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = larger(largest, x[i] - base[i]);
    return (float_bits){.bits = largest}.value;
}

/* Adding 1.5 * 2^52 leaves the rounded integer in the low bits, and needs no 64-bit conversion. */
static void accumulate(int64_t *restrict sums, const float *restrict x, const float *restrict base,
                       size_t count, double factor)
{
    typedef union {
        double value;
        int64_t bits;
    } double_bits;

    const double_bits rounder = {0x1.8p52};
    for (size_t i = 0; i < count; i++) {
        const double term = ((double)x[i] - (double)base[i]) * factor;
        sums[i] += (double_bits){term + rounder.value}.bits - rounder.bits;
    }
}

const fm_element_kernels FM_IN_SET(fm_elements) = {
    .widen = widen,
    .affine = affine,
    .add = add,
    .sum = sum,
    .transpose = fm_transpose,
    .relu = relu,
    .relu_gradient = relu_gradient,
    .tanh = hyperbolic_tangent,
    .tanh_gradient = tanh_gradient,
    .maxpool = fm_maxpool,
    .maxpool_gradient = fm_maxpool_gradient,
    .avgpool = fm_avgpool,
    .avgpool_gradient = fm_avgpool_gradient,
    .moments = moments,
    .combine = combine,
    .sgd = sgd,
    .adam = adam,
    .magnitude = magnitude,
    .distance = distance,
    .accumulate = accumulate,
};
