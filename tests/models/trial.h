/* One call of a kernel on trial: its arrays, with guards around them, and the verdict. */
#ifndef FM_TESTS_TRIAL_H
#define FM_TESTS_TRIAL_H

#include "base/random.h"
#include "models/kernels/kernels.h"
#include "tests/support/check.h"

#include <float.h>
#include <math.h>

/* The sets that this machine runs. The last has no name. */
extern fm_kernels trial_sets[8];

/* Every test starts the stream anew, so that its shapes do not depend on the tests before it. */
#define trial_test(test) cmocka_unit_test_setup(test, trial_start)
int trial_start(void **state);

/* From `low` to `high`, both included. */
size_t trial_draw(size_t low, size_t high);

/* Uniform over -1 .. 1, and of exactly this size, so that a sanitizer sees a read past the end. */
float *trial_input(size_t count);

/* Aligned, full of NaN, and between guards. */
float *trial_output(size_t count);
float *trial_output_from(const float *values, size_t count);

/* Names what is being tried, for the message of a failure. */
FM_PRINTF(2) void trial_describe(const fm_kernels *set, const char *format, ...);

/* Checks the guards, and frees all arrays. */
void trial_end(void);

/* A NaN is expected only where one is wanted. */
#define expect(got, wanted, tolerance) trial_expect(got, wanted, tolerance, __FILE__, __LINE__)
void trial_expect(double got, double wanted, double tolerance, const char *file, int line);

/*
 * For a sum of products of inputs. Each addition rounds a partial sum that is near the root of
 * `terms`, and those errors add up as a random walk: to about a tenth of an epsilon for each term.
 */
static inline double trial_tolerance(size_t terms)
{
    return FLT_EPSILON * ((double)terms + 8);
}

/* Each runs a group of tests, and returns how many failed. */
int try_products(void);
int try_elements(void);
int try_pooling(void);
int try_steps(void);

#endif
