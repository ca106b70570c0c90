#include "algorithms/privacy.h"

#include <float.h>
#include <math.h>

const fm_option fm_privacy_options[] = {
    {FM_OPTION(fm_privacy, clip, real), .min = 0, .max = 1e9, .above_min = true,
     .help = "the largest Euclidean norm of a meme's change; unset, there is no privacy"},
    {FM_OPTION(fm_privacy, noise, real), .min = 0.1, .max = 1000,
     .help = "the standard deviation of the noise on the sum of the changes, in units of `clip`"},
    {FM_OPTION(fm_privacy, delta, real), .fallback = "1e-5", .min = 1e-100, .max = 1,
     .below_max = true, .help = "the delta that epsilon is worked out for"},
    {FM_OPTION(fm_privacy, budget, real), .min = 0, .max = 1e9, .above_min = true,
     .help = "end the run with the last round that keeps epsilon within this"},
    {0},
};

fm_status fm_privacy_check(const fm_privacy *privacy, fm_error *error)
{
    const bool is_asked_for = privacy->clip > 0 || privacy->noise > 0 || privacy->budget > 0;
    if (is_asked_for && (privacy->clip == 0 || privacy->noise == 0))
        return FM_REFUSE(error,
                         "privacy needs both `clip` and `noise`; to clip alone, set merge to "
                         "\"clip\"");
    return FM_OK;
}

/* 1.1 to 10.9 in tenths, 11 to 63, and from there ever further apart. */
static double order_at(size_t index)
{
    const double place = (double)index;
    return index < 99    ? 1.1 + place / 10
           : index < 152 ? place - 88
                         : round(64 * exp2((place - 152) / 2));
}

static double log_sum(double a, double b)
{
    const double larger = fmax(a, b);
    return larger == -INFINITY ? larger : larger + log1p(exp(fmin(a, b) - larger));
}

/*
 * log E[((1 - q) + q * exp((2z - 1) / 2s^2))^order] / (order - 1), for z from N(0, s^2).
 *
 * The integrand is smooth, and dies away below 0 and above `order`. On such a one the trapezoid
 * rule is exact to rounding, once its steps are finer than the bell (s) and than the bend (s^2).
 * Dividing by the same sum of the bell alone takes out that rounding where the result is near 0.
 */
double fm_privacy_divergence(double order, double chance, double noise)
{
    const double variance = noise * noise;
    if (chance == 1)
        return order / (2 * variance);

    const double step = fmin(noise, variance) / 2;
    const double margin = 12 * noise;
    const size_t steps = (size_t)((order + 2 * margin) / step);

    double moment = -INFINITY;
    double bell = -INFINITY;
    for (size_t i = 0; i <= steps; i++) {
        const double z = (double)i * step - margin;
        const double density = -z * z / (2 * variance);
        const double ratio = log_sum(log1p(-chance), log(chance) + (2 * z - 1) / (2 * variance));
        moment = log_sum(moment, density + order * ratio);
        bell = log_sum(bell, density);
    }
    return fmax(moment - bell, 16 * DBL_EPSILON) / (order - 1);
}

fm_accountant fm_accountant_of(const fm_privacy *privacy, double chance)
{
    fm_accountant accountant = {.delta = privacy->delta};
    for (size_t i = 0; i < FM_ORDERS; i++)
        accountant.divergences[i] = fm_privacy_divergence(order_at(i), chance, privacy->noise);
    return accountant;
}

double fm_accountant_epsilon(const fm_accountant *accountant, size_t rounds)
{
    double least = INFINITY;
    for (size_t i = 0; i < FM_ORDERS; i++) {
        const double order = order_at(i);
        least = fmin(least, (double)rounds * accountant->divergences[i] + log1p(-1 / order) -
                                log(accountant->delta * order) / (order - 1));
    }
    return rounds > 0 ? fmax(least, DBL_MIN) : 0;
}

size_t fm_accountant_rounds(const fm_accountant *accountant, double budget, size_t rounds)
{
    size_t within = 0;
    for (size_t beyond = rounds + 1; beyond - within > 1;) {
        const size_t middle = (within + beyond) / 2;
        *(fm_accountant_epsilon(accountant, middle) <= budget ? &within : &beyond) = middle;
    }
    return within;
}
