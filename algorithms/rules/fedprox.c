/*
 * FedProx (Li et al., arXiv 1812.06127): FedAvg in which a node minimises
 *
 *     loss(w) + mu / 2 * |w - global|^2
 */
#include <fedmeme/algorithm.h>

typedef struct fedprox_settings {
    double mu;
} fedprox_settings;

static const fm_option options[] = {
    {FM_OPTION(fedprox_settings, mu, real), .fallback = "0.01", .min = 0, .max = 1000,
     .help = "how strongly the meme is pulled to the global model"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .weighs_by_rows = true};
}

static void pull(const fm_task *task, fm_slice slice, float *gradient)
{
    const float mu = (float)((const fedprox_settings *)task->settings)->mu;
    for (size_t i = 0; i < slice.count; i++)
        gradient[i] += mu * (slice.weights[i] - slice.global[i]);
}

const fm_algorithm fm_algorithm_fedprox = {
    .kind = {.name = "fedprox",
             .help = "FedAvg with a proximal term. For partial work, see `train.stragglers`.",
             .options = options,
             .settings_size = sizeof(fedprox_settings)},
    .plan = plan,
    .steer_meme = pull,
};
