#include "models/optimizer.h"

#include <math.h>

typedef struct optimizer_kind {
    fm_kind kind;
    size_t (*slots)(const void *settings);
    void (*apply)(const fm_optimizer *optimizer, size_t offset, size_t count,
                  const float *gradient);
    bool (*is_linear)(const fm_optimizer *optimizer, float *keep, float *scale); /* optional */
    double (*reach)(const void *settings, double steps); /* optional: without it, `steps` */
} optimizer_kind;

typedef struct sgd_settings {
    double momentum;
    bool nesterov;
    double weight_decay;
} sgd_settings;

static const fm_option sgd_options[] = {
    {FM_OPTION(sgd_settings, momentum, real), .fallback = "0", .min = 0, .max = 1,
     .below_max = true, .help = "the share of its velocity that a weight keeps from step to step"},
    {FM_OPTION(sgd_settings, nesterov, flag), .fallback = "false", .help = "Nesterov's momentum"},
    {FM_OPTION(sgd_settings, weight_decay, real), .fallback = "0", .min = 0, .max = 1000,
     .help = "this times a weight is added to its gradient"},
    {0},
};

static fm_status sgd_check(const void *settings, fm_error *error)
{
    const sgd_settings *sgd = settings;
    if (sgd->nesterov && sgd->momentum == 0)
        return FM_REFUSE(error, "nesterov needs a momentum above 0");
    return FM_OK;
}

static size_t sgd_slots(const void *settings)
{
    return ((const sgd_settings *)settings)->momentum > 0;
}

static void sgd_apply(const fm_optimizer *optimizer, size_t offset, size_t count,
                      const float *gradient)
{
    const sgd_settings *sgd = optimizer->part.settings;
    const fm_sgd_step step = {(float)optimizer->rate, (float)sgd->momentum,
                              (float)sgd->weight_decay, sgd->nesterov};
    float *velocity = sgd->momentum > 0 ? optimizer->state + offset : NULL;
    optimizer->kernels->elements->sgd(optimizer->weights + offset, velocity, gradient, count, step);
}

/* Not with weight decay: 1 - rate * decay is so near 1 that a float would lose most of it. */
static bool sgd_is_linear(const fm_optimizer *optimizer, float *keep, float *scale)
{
    const sgd_settings *sgd = optimizer->part.settings;
    *keep = 1;
    *scale = (float)-optimizer->rate;
    return sgd->momentum == 0 && sgd->weight_decay == 0;
}

/* After step k the velocity is (1 - m^k) / (1 - m), and Nesterov's step is 1 + m times that. */
static double sgd_reach(const void *settings, double steps)
{
    const sgd_settings *sgd = settings;
    const double m = sgd->momentum;
    const double velocities = (steps - m * (1 - pow(m, steps)) / (1 - m)) / (1 - m);
    return sgd->nesterov ? steps + m * velocities : velocities;
}

static const optimizer_kind sgd = {
    .kind = {.name = "sgd",
             .help = "Stochastic gradient descent.",
             .options = sgd_options,
             .settings_size = sizeof(sgd_settings),
             .check = sgd_check},
    .slots = sgd_slots,
    .apply = sgd_apply,
    .is_linear = sgd_is_linear,
    .reach = sgd_reach,
};

typedef struct adam_settings {
    fm_list betas;
    double eps;
    double weight_decay;
} adam_settings;

static const fm_option beta_option = {.type = &fm_type_real, .min = 0, .max = 1, .below_max = true};

#define ADAM_OPTIONS                                                                          \
    {FM_OPTION(adam_settings, betas, list), .fallback = "[0.9, 0.999]", .item = &beta_option, \
     .item_size = sizeof(double),                                                             \
     .help = "the decay of the gradient's mean, and of its square's"},                        \
    {                                                                                         \
        FM_OPTION(adam_settings, eps, real), .fallback = "1e-8", .min = 1e-30, .max = 1,      \
                                             .help = "added to the root of the mean square"   \
    }

static const fm_option adam_options[] = {
    ADAM_OPTIONS,
    {FM_OPTION(adam_settings, weight_decay, real), .fallback = "0", .min = 0, .max = 1000,
     .help = "this times a weight is added to its gradient"},
    {0},
};

static const fm_option adamw_options[] = {
    ADAM_OPTIONS,
    {FM_OPTION(adam_settings, weight_decay, real), .fallback = "0.01", .min = 0, .max = 1000,
     .help = "a step shrinks each weight by this share, times the learning rate"},
    {0},
};

static fm_status adam_check(const void *settings, fm_error *error)
{
    const size_t count = ((const adam_settings *)settings)->betas.count;
    return count == 2 ? FM_OK : FM_REFUSE(error, "betas needs 2 numbers, not %zu", count);
}

static size_t adam_slots(const void *settings)
{
    (void)settings;
    return 2;
}

/* Completes `step`, which says how weights decay, and takes it. */
static void adam_step(const fm_optimizer *optimizer, size_t offset, size_t count,
                      const float *gradient, fm_adam_step step)
{
    const adam_settings *settings = optimizer->part.settings;
    const double *betas = settings->betas.items;
    step.rate = (float)(optimizer->rate / (1 - pow(betas[0], (double)optimizer->step)));
    step.root_gain = (float)(1 / sqrt(1 - pow(betas[1], (double)optimizer->step)));
    step.mean_gain = (float)(1 - betas[0]);
    step.square_gain = (float)(1 - betas[1]);
    step.eps = (float)settings->eps;

    float *mean = optimizer->state + offset;
    optimizer->kernels->elements->adam(optimizer->weights + offset, mean, mean + optimizer->size,
                                       gradient, count, step);
}

static void adam_apply(const fm_optimizer *optimizer, size_t offset, size_t count,
                       const float *gradient)
{
    const double decay = ((const adam_settings *)optimizer->part.settings)->weight_decay;
    adam_step(optimizer, offset, count, gradient,
              (fm_adam_step){.weight_decay = (float)decay, .shrink = 1});
}

static void adamw_apply(const fm_optimizer *optimizer, size_t offset, size_t count,
                        const float *gradient)
{
    const double decay = ((const adam_settings *)optimizer->part.settings)->weight_decay;
    adam_step(optimizer, offset, count, gradient,
              (fm_adam_step){.shrink = (float)(1 - optimizer->rate * decay)});
}

static const optimizer_kind adam = {
    .kind = {.name = "adam",
             .help = "Adam (Kingma and Ba, 2015).",
             .options = adam_options,
             .settings_size = sizeof(adam_settings),
             .check = adam_check},
    .slots = adam_slots,
    .apply = adam_apply,
};

static const optimizer_kind adamw = {
    .kind = {.name = "adamw",
             .help = "Adam with decoupled weight decay (Loshchilov and Hutter, 2019).",
             .options = adamw_options,
             .settings_size = sizeof(adam_settings),
             .check = adam_check},
    .slots = adam_slots,
    .apply = adamw_apply,
};

static const fm_kind *const kinds[] = {&sgd.kind, &adam.kind, &adamw.kind, NULL};

const fm_family fm_optimizer_family = {"optimizer", .kinds = kinds};

static const optimizer_kind *kind_of(fm_part part)
{
    return (const optimizer_kind *)part.kind;
}

size_t fm_optimizer_slots(fm_part part)
{
    return kind_of(part)->slots(part.settings);
}

double fm_optimizer_reach(fm_part part, size_t steps)
{
    const optimizer_kind *kind = kind_of(part);
    return kind->reach ? kind->reach(part.settings, (double)steps) : (double)steps;
}

void fm_optimizer_apply(const fm_optimizer *optimizer, size_t offset, size_t count,
                        const float *gradient)
{
    FM_ASSERT(optimizer->step >= 1 && offset + count <= optimizer->size);
    kind_of(optimizer->part)->apply(optimizer, offset, count, gradient);
}

bool fm_optimizer_is_linear(const fm_optimizer *optimizer, float *keep, float *scale)
{
    const optimizer_kind *kind = kind_of(optimizer->part);
    return kind->is_linear && kind->is_linear(optimizer, keep, scale);
}
