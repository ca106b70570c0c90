/* Federated Averaging (McMahan et al., arXiv 1602.05629). */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .weighs_by_rows = true};
}

const fm_algorithm fm_algorithm_fedavg = {
    .kind = {.name = "fedavg",
             .help = "Federated Averaging: nodes train only the meme, and the global model is the "
                     "mean of the memes, weighted by training rows."},
    .plan = plan,
};
