/*
 * FedRep (Collins et al., arXiv 2102.07078): a node first fits its private head to the shared
 * layers, and then trains those with the head held still.
 */
#include <fedmeme/algorithm.h>

typedef struct fedrep_settings {
    size_t head;
    size_t head_epochs;
} fedrep_settings;

static const fm_option options[] = {
    {FM_OPTION(fedrep_settings, head, count), .fallback = "1", .min = 1, .max = 1000,
     .help = "how many of the last layers with weights stay private"},
    {FM_OPTION(fedrep_settings, head_epochs, count), .fallback = "1", .min = 1, .max = 1e6,
     .help = "the epochs for the head, which come before `train.epochs` for the rest"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    const fedrep_settings *fedrep = settings;
    *plan = (fm_plan){.has_meme = true, .head = fedrep->head, .head_epochs = fedrep->head_epochs};
}

const fm_algorithm fm_algorithm_fedrep = {
    .kind = {.name = "fedrep",
             .help = "As `fedper`, but the head and the shared layers learn in turn, and the mean "
                     "is plain.",
             .options = options,
             .settings_size = sizeof(fedrep_settings)},
    .plan = plan,
};
