/*
 * Sums over rows, as integers: they are the same in any order, and so for any partition of the
 * rows.
 *
 * One sum is two 64-bit lanes, which one instruction adds. The first has the gradients. The second
 * has the count in its low bits, and the hessians above those.
 */
#ifndef FM_MODELS_TREES_SUMS_H
#define FM_MODELS_TREES_SUMS_H

#include "base/memory.h"

#include <math.h>

typedef uint64_t fm_sum __attribute__((vector_size(16)));

enum {
    FM_MOST_BOOSTED_ROWS = (1 << 26) - 1 /* which leave a hessian 11 bits */
};

/* What 1 stands for, in one tree. Stored and sent as it lies. */
typedef struct fm_units {
    double gradient;
    double hessian;
    uint64_t count_bits;
} fm_units;

/* The power of two for which values up to `largest` become integers of `bits` bits at most. */
static inline double fm_unit_for(double largest, size_t bits)
{
    return ldexp(1, (largest > 0x1p-200 ? ilogb(largest) + 1 : -200) - (int)bits);
}

static inline size_t fm_bits_for_count(size_t rows)
{
    return 64 - (size_t)__builtin_clzl(rows | 1);
}

/* The finest with which no sum over so many rows overflows. */
static inline fm_units fm_units_for(size_t rows, double largest_gradient, double largest_hessian)
{
    const size_t bits = fm_bits_for_count(rows);
    return (fm_units){fm_unit_for(largest_gradient, 62 - bits),
                      fm_unit_for(largest_hessian, 63 - 2 * bits), bits};
}

/* For units that may come from anyone: whether a row with these values can be counted in them. */
static inline bool fm_units_hold(fm_units units, double gradient, double hessian)
{
    return units.count_bits <= fm_bits_for_count(FM_MOST_BOOSTED_ROWS) &&
           isnormal(units.gradient) && gradient < units.gradient * 0x1p62 &&
           isnormal(units.hessian) && hessian < units.hessian * 0x1p62;
}

static inline size_t fm_sum_count(fm_sum sum, fm_units units)
{
    return sum[1] & ((UINT64_C(1) << units.count_bits) - 1);
}

static inline double fm_sum_gradient(fm_sum sum, fm_units units)
{
    return (double)(int64_t)sum[0] * units.gradient;
}

static inline double fm_sum_hessian(fm_sum sum, fm_units units)
{
    return (double)(int64_t)(sum[1] >> units.count_bits) * units.hessian;
}

#endif
