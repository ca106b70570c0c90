/* Prints the GFLOP/s of one core that does nothing but multiply and add, for each vector width. */
#include "base/clock.h"

#include <stdio.h>

enum {
    CHAINS = 12, /* independent sums: enough to hide the latency of two units */
    STEPS = 20000000,
    TRIES = 8,
};

/* Read and written so that the compiler can neither fold the loop nor drop it. */
static volatile float opaque = 0.5F;

/* A vector's width is part of its type, and so cannot be an argument. */
#define DEFINE_BURN(name, lanes, isa)                                               \
    __attribute__((target(isa))) static double name(void)                           \
    {                                                                               \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float)))); \
        const vector half = opaque - (vector){0};                                   \
        vector sums[CHAINS];                                                        \
        for (int i = 0; i < CHAINS; i++)                                            \
            sums[i] = opaque - (vector){0};                                         \
        for (int step = 0; step < STEPS; step++) {                                  \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =     \
                sums[i] * half + half;                                              \
        }                                                                           \
        for (int i = 1; i < CHAINS; i++)                                            \
            sums[0] += sums[i];                                                     \
        for (int lane = 0; lane < (lanes); lane++)                                  \
            opaque = sums[0][lane] / (2 * CHAINS);                                  \
        return 2.0 * (lanes)*CHAINS * STEPS;                                        \
    }

#ifdef __x86_64__
DEFINE_BURN(burn_avx512, 16, "avx512f")
DEFINE_BURN(burn_avx2, 8, "avx2,fma")
#else
DEFINE_BURN(burn_portable, 4, "+simd")
#endif

static void report(const char *name, double (*burn)(void))
{
    double best = 0;
    for (int i = 0; i < TRIES; i++) {
        const double began = fm_clock_now();
        const double flops = burn();
        const double rate = flops / (fm_clock_now() - began) / 1e9;
        best = rate > best ? rate : best;
    }
    printf("%s %.1f\n", name, best);
}

int main(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        report("avx512", burn_avx512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        report("avx2", burn_avx2);
#else
    report("portable", burn_portable);
#endif
    return 0;
}
