/*
 * The scores that boosting starts from, which follow from the mean label.
 *
 * Its sums are exact, and so the same for any partition of the rows: each is an integer in digits
 * of 32 bits, long enough for any product of two floats (Kulisch's accumulator). Digits lie in 64
 * bits, so carries can wait, and two sums add up digit by digit.
 */
#ifndef FM_MODELS_TREES_PRIOR_H
#define FM_MODELS_TREES_PRIOR_H

#include "models/truth.h"

enum {
    FM_EXACT_DIGITS = 22
};

/* Starts as {0}. Sent as it lies. */
typedef struct fm_exact_sum {
    uint64_t digits[FM_EXACT_DIGITS];
} fm_exact_sum;

void fm_exact_sum_merge(fm_exact_sum *sum, const fm_exact_sum *other);

/* A prior is outputs + 1 sums: the weighted labels of each output, and then the weights. */
void fm_prior_add(fm_exact_sum *prior, const fm_truth *truth);

double fm_prior_start(const fm_exact_sum *prior, fm_goal goal, size_t outputs, size_t output);

#endif
