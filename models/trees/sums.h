/*
 * Sums over rows, as integers: they are the same in any order, and so for any partition of the
 * rows.
 *
 * One sum is two 64-bit lanes, which one instruction adds. The first has the gradients. The second
 * has the hessians, and in its highest bits the count. Gradients and hessians stay under 2^51, so
 * an addition turns them into doubles and back, which any vector unit can do.
 */
#ifndef FM_MODELS_TREES_SUMS_H
#define FM_MODELS_TREES_SUMS_H

#include "base/memory.h"

#include <math.h>

typedef uint64_t fm_sum __attribute__((vector_size(16)));
typedef double fm_pair __attribute__((vector_size(16)));

/* The derivatives of one row's loss. */
typedef struct fm_slope {
    float gradient;
    float hessian;
} fm_slope;

enum {
    FM_SUM_BITS = 51,
    FM_MOST_BOOSTED_ROWS = (1 << 26) - 1, /* which leave a hessian 12 bits */
};

/* Around it, doubles are the integers, and their bits count up with them. */
#define FM_SUM_BIAS ((fm_pair){0x1.8p52, 0x1.8p52})

/* What 1 stands for, in one tree. Stored and sent as it lies. */
typedef struct fm_units {
    double gradient;
    double hessian;
    uint64_t count_shift;
} fm_units;

/* The power of two for which values up to `largest` become integers of `bits` bits at most. */
static inline double fm_unit_for(double largest, size_t bits)
{
    return ldexp(1, (largest > 0x1p-200 ? ilogb(largest) + 1 : -200) - (int)bits);
}

/* The finest with which no sum over so many rows overflows. */
static inline fm_units fm_units_for(size_t rows, fm_slope peak)
{
    const size_t shift = (size_t)__builtin_clzl(rows | 1);
    const size_t count_bits = 64 - shift;
    return (fm_units){fm_unit_for(peak.gradient, FM_SUM_BITS - count_bits),
                      fm_unit_for(peak.hessian, fm_min(shift, FM_SUM_BITS) - count_bits), shift};
}

/* What turns slopes into sums. */
typedef struct fm_rounding {
    fm_pair scale;
    fm_sum offset;
} fm_rounding;

static inline fm_rounding fm_rounding_of(fm_units units)
{
    return (fm_rounding){{1 / units.gradient, 1 / units.hessian},
                         (fm_sum){0, UINT64_C(1) << units.count_shift} - (fm_sum)FM_SUM_BIAS};
}

/*
 * Of one row, to the nearest unit; but a hessian that is above 0 stays so. Many rows with gradients
 * and without hessians would make a leaf whose value has no bound.
 */
static inline fm_sum fm_sum_of(fm_slope slope, fm_rounding rounding)
{
    const fm_pair scaled = (fm_pair){slope.gradient, slope.hessian} * rounding.scale;
    const fm_sum is_lost = (fm_sum)((scaled > 0) & (scaled <= (fm_pair){0, 0.5}));
    return (fm_sum)(scaled + FM_SUM_BIAS) + rounding.offset + (is_lost & 1);
}

static inline size_t fm_sum_count(fm_sum sum, fm_units units)
{
    return sum[1] >> units.count_shift;
}

static inline uint64_t fm_hessian_mask(fm_units units)
{
    return (UINT64_C(1) << units.count_shift) - 1;
}

static inline double fm_sum_gradient(fm_sum sum, fm_units units)
{
    return (double)(int64_t)sum[0] * units.gradient;
}

static inline double fm_sum_hessian(fm_sum sum, fm_units units)
{
    return (double)(int64_t)(sum[1] & fm_hessian_mask(units)) * units.hessian;
}

#endif
