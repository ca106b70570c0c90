#include "models/trees/prior.h"

#include <math.h>

enum {
    DIGIT_BITS = 32,
    MANTISSA_BITS = 53,
    LOWEST_POWER = -352, /* of two; below the last bit of the least product's mantissa */
};

/* LightGBM's: a class without rows starts at a finite score. */
static const double LEAST_SHARE = 1e-15;

static void add(fm_exact_sum *sum, double product)
{
    int power;
    const uint64_t mantissa = (uint64_t)(frexp(fabs(product), &power) * 0x1p53);
    const size_t bit = (size_t)(power - MANTISSA_BITS - LOWEST_POWER);
    const uint64_t sign = product < 0 ? UINT64_MAX : 1;

    uint64_t *digits = sum->digits + bit / DIGIT_BITS;
    const uint64_t high = mantissa >> (DIGIT_BITS - bit % DIGIT_BITS);
    digits[0] += sign * (uint32_t)(mantissa << bit % DIGIT_BITS);
    digits[1] += sign * (uint32_t)high;
    digits[2] += sign * (high >> DIGIT_BITS);
}

static double value_of(const fm_exact_sum *sum)
{
    double value = 0;
    for (int i = FM_EXACT_DIGITS - 1; i >= 0; i--)
        value += ldexp((double)(int64_t)sum->digits[i], i * DIGIT_BITS + LOWEST_POWER);
    return value;
}

void fm_exact_sum_merge(fm_exact_sum *sum, const fm_exact_sum *other)
{
    for (size_t i = 0; i < FM_EXACT_DIGITS; i++)
        sum->digits[i] += other->digits[i];
}

void fm_prior_add(fm_exact_sum *prior, const fm_truth *truth)
{
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = fm_truth_weight(truth, row);
        add(&prior[truth->outputs], weight);

        if (truth->goal == FM_GOAL_MULTICLASS)
            add(&prior[fm_truth_class(truth, row)], weight);
        else if (truth->goal == FM_GOAL_BINARY)
            add(prior, weight * (double)fm_truth_class(truth, row));
        else
            add(prior, weight * fm_truth_number(truth, row));
    }
}

double fm_prior_start(const fm_exact_sum *prior, fm_goal goal, size_t outputs, size_t output)
{
    const double weight = value_of(&prior[outputs]);
    if (goal == FM_GOAL_RANKING || !(weight > 0))
        return 0;

    const double mean = value_of(&prior[output]) / weight;
    if (goal == FM_GOAL_REGRESSION)
        return mean;
    return log(fmax(mean, LEAST_SHARE) /
               (goal == FM_GOAL_BINARY ? fmax(1 - mean, LEAST_SHARE) : 1));
}
