/* FedBN (Li et al., arXiv 2102.07623): each node keeps its own BatchNorm layers. */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .private_layer = "batchnorm"};
}

const fm_algorithm fm_algorithm_fedbn = {
    .kind = {.name = "fedbn",
             .help = "Nodes share all but their `batchnorm` layers, and the mean is plain."},
    .plan = plan,
};
