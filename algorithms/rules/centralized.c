/* All rows in one place: the baseline that no sharing of one model is expected to beat. */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .weighs_by_rows = true, .pools_rows = true};
}

const fm_algorithm fm_algorithm_centralized = {
    .kind = {.name = "centralized",
             .help = "Node 1 trains the global model on the training rows of all nodes, and each "
                     "node scores it on its own holdout. Only simulated."},
    .plan = plan,
};
