/* Each node by itself: the baseline that any sharing has to beat. */
#include "algorithms/averaging.h"

static void teach(const fm_lesson *lesson)
{
    fm_loss_supervise(lesson->local, lesson->labels, 1);
}

const fm_algorithm fm_algorithm_local = {
    .kind = {.name = "local",
             .help = "Each node trains its local model alone, and nothing is shared."},
    .has_local = true,
    .aggregator = &fm_averaging_aggregator,
    .node = &fm_averaging_node,
    .rules = &(const fm_rules){.teach = teach},
};
