/*
 * With d the step, FedAvgM (Hsu et al., arXiv 1909.06335) and the adaptive optimisers of Reddi et
 * al. (arXiv 2003.00295, Algorithm 2, which has no bias correction) are
 *
 *     sgd:     m = momentum * m + d                  move = lr * m
 *     others:  m = beta1 * m + (1 - beta1) * d       move = lr * m / (sqrt(v) + tau)
 *
 * where v starts as tau^2, and follows d^2 in each one's own way.
 */
#include "algorithms/server_optimizer.h"

#include <math.h>

typedef struct settings {
    double lr;
    double momentum;
    double beta1;
    double beta2;
    double tau;
} settings;

typedef struct server_optimizer {
    fm_kind kind;
    double (*follow)(double v, double square, double beta2); /* NULL for sgd */
} server_optimizer;

#define LR_OPTION(usual)                                                       \
    FM_OPTION(settings, lr, real), .fallback = (usual), .min = 0, .max = 1000, \
                                   .help = "the server's learning rate"

#define DECAY_OPTION(field, usual, words)                                                         \
    FM_OPTION(settings, field, real), .fallback = (usual), .min = 0, .max = 1, .below_max = true, \
                                      .help = (words)

#define BETA1_OPTION(usual) DECAY_OPTION(beta1, usual, "the decay of the step's mean")

#define TAU_OPTION                                      \
    FM_OPTION(settings, tau, real),                     \
        .fallback = "0.001", .min = 1e-12, .max = 1000, \
        .help = "added to the root of the squares; the smaller, the more adaptive"

static const fm_option sgd_options[] = {
    {LR_OPTION("1")},
    {DECAY_OPTION(momentum, "0", "the share of its velocity that a weight keeps each round")},
    {0},
};

static const fm_option adam_options[] = {
    {LR_OPTION("0.01")},
    {BETA1_OPTION("0.9")},
    {DECAY_OPTION(beta2, "0.99", "the decay of the step's mean square")},
    {TAU_OPTION},
    {0},
};

static const fm_option adagrad_options[] = {
    {LR_OPTION("0.01")},
    {BETA1_OPTION("0")},
    {TAU_OPTION},
    {0},
};

static double follow_adam(double v, double square, double beta2)
{
    return beta2 * v + (1 - beta2) * square;
}

static double follow_yogi(double v, double square, double beta2)
{
    return v - (1 - beta2) * square * ((v > square) - (v < square));
}

static double follow_adagrad(double v, double square, double beta2)
{
    (void)beta2;
    return v + square;
}

static const server_optimizer sgd = {
    .kind = {"sgd", "By default the merged memes become the global model. With momentum, FedAvgM.",
             sgd_options, .settings_size = sizeof(settings)},
};

static const server_optimizer adam = {
    {"adam", "FedAdam.", adam_options, .settings_size = sizeof(settings)},
    follow_adam,
};

static const server_optimizer yogi = {
    {"yogi", "FedYogi.", adam_options, .settings_size = sizeof(settings)},
    follow_yogi,
};

static const server_optimizer adagrad = {
    {"adagrad", "FedAdagrad.", adagrad_options, .settings_size = sizeof(settings)},
    follow_adagrad,
};

static const fm_kind *const kinds[] = {&sgd.kind, &adam.kind, &yogi.kind, &adagrad.kind, NULL};

const fm_family fm_server_optimizer_family = {"server_optimizer", .kinds = kinds};

size_t fm_server_optimizer_slots(fm_part part)
{
    const settings *s = part.settings;
    return ((const server_optimizer *)part.kind)->follow ? 2 : s->momentum > 0;
}

void fm_server_optimizer_start(fm_part part, float *state, size_t size)
{
    const double tau = ((const settings *)part.settings)->tau;
    for (size_t i = 0; i < fm_server_optimizer_slots(part) * size; i++)
        state[i] = i < size ? 0 : (float)(tau * tau);
}

void fm_server_optimizer_apply(fm_part part, double *step, size_t count, float *state, size_t size)
{
    const server_optimizer *kind = (const server_optimizer *)part.kind;
    const settings *s = part.settings;

    if (kind->follow) {
        float *v = state + size;
        for (size_t i = 0; i < count; i++) {
            state[i] = (float)(s->beta1 * state[i] + (1 - s->beta1) * step[i]);
            v[i] = (float)kind->follow(v[i], step[i] * step[i], s->beta2);
            step[i] = state[i] / (sqrt((double)v[i]) + s->tau);
        }
    } else if (s->momentum > 0) {
        for (size_t i = 0; i < count; i++) {
            step[i] += s->momentum * state[i];
            state[i] = (float)step[i];
        }
    }

    for (size_t i = 0; i < count; i++)
        step[i] *= s->lr;
}

bool fm_server_optimizer_is_plain(fm_part part)
{
    return fm_server_optimizer_slots(part) == 0 && ((const settings *)part.settings)->lr == 1;
}
