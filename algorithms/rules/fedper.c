/* FedPer (Arivazhagan et al., arXiv 1912.00818): FedAvg on all but the last layers. */
#include <fedmeme/algorithm.h>

typedef struct fedper_settings {
    size_t head;
} fedper_settings;

static const fm_option options[] = {
    {FM_OPTION(fedper_settings, head, count), .fallback = "1", .min = 1, .max = 1000,
     .help = "how many of the last layers with weights stay private"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    const fedper_settings *fedper = settings;
    *plan = (fm_plan){.has_meme = true, .weighs_by_rows = true, .head = fedper->head};
}

const fm_algorithm fm_algorithm_fedper = {
    .kind = {.name = "fedper",
             .help = "Nodes share the first layers, and each keeps a head of its own.",
             .options = options,
             .settings_size = sizeof(fedper_settings)},
    .plan = plan,
};
