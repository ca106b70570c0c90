/* Each node by itself: the baseline that any sharing has to beat. */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.local = FM_ANY_LOCAL};
}

const fm_algorithm fm_algorithm_local = {
    .kind = {.name = "local",
             .help = "Each node trains its local model alone, and nothing is shared."},
    .plan = plan,
};
