/* Federated Averaging (McMahan et al., 2017). */
#include "algorithms/averaging.h"

static void teach(const fm_lesson *lesson)
{
    fm_loss_supervise(lesson->meme, lesson->labels, 1);
}

const fm_algorithm fm_algorithm_fedavg = {
    .kind = {.name = "fedavg",
             .help = "Federated Averaging: nodes train only the meme, and the global model is the "
                     "mean of the memes, weighted by training rows."},
    .has_global = true,
    .aggregator = &fm_averaging_aggregator,
    .node = &fm_averaging_node,
    .rules = &(const fm_rules){.teach = teach, .weighs_by_rows = true},
};
