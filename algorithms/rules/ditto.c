/*
 * Ditto (Li et al., arXiv 2012.04221): FedAvg, and beside it on the same batches a local model v
 * that minimises
 *
 *     loss(v) + lambda / 2 * |v - global|^2
 */
#include <fedmeme/algorithm.h>

typedef struct ditto_settings {
    double lambda;
} ditto_settings;

static const fm_option options[] = {
    {FM_OPTION(ditto_settings, lambda, real), .fallback = "0.1", .min = 0, .max = 1000,
     .help = "how strongly the local model is pulled to the global one"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .local = FM_TWIN_LOCAL, .weighs_by_rows = true};
}

static void pull(const fm_task *task, fm_slice slice, float *gradient)
{
    const float lambda = (float)((const ditto_settings *)task->settings)->lambda;
    for (size_t i = 0; i < slice.count; i++)
        gradient[i] += lambda * (slice.weights[i] - slice.global[i]);
}

const fm_algorithm fm_algorithm_ditto = {
    .kind = {.name = "ditto",
             .help = "FedAvg, and on each node a local model that is held near the global one.",
             .options = options,
             .settings_size = sizeof(ditto_settings)},
    .plan = plan,
    .steer_local = pull,
};
