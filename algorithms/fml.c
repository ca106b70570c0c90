/*
 * Federated Mutual Learning (Shen et al., arXiv 2006.16765). On each batch, with the teacher held
 * constant, a node's two models minimise
 *
 *     local:  alpha * CE(local, y) + (1 - alpha) * KL(meme  || local)
 *     meme:   beta  * CE(meme,  y) + (1 - beta)  * KL(local || meme)
 *
 * and the new global model is the plain mean of the memes.
 */
#include "algorithms/averaging.h"
#include "algorithms/ramp.h"

typedef struct fml_settings {
    fm_ramp alpha;
    fm_ramp beta;
    double temperature;
} fml_settings;

static const fm_option options[] = {
    {FM_OPTION(fml_settings, alpha, ramp), .fallback = "0.5",
     .help = "the share of the local model's loss that comes from the labels, and not the meme"},
    {FM_OPTION(fml_settings, beta, ramp), .fallback = "0.5",
     .help = "the share of the meme's loss that comes from the labels, and not the local model"},
    {FM_OPTION(fml_settings, temperature, real), .fallback = "1", .min = 0.01, .max = 1000,
     .help = "divides the logits in both KL terms, which are then multiplied by its square"},
    {0},
};

static void teach(const fm_lesson *lesson)
{
    const fml_settings *settings = lesson->settings;
    const double alpha = fm_ramp_at(&settings->alpha, lesson->finished);
    const double beta = fm_ramp_at(&settings->beta, lesson->finished);

    fm_loss_supervise(lesson->local, lesson->labels, alpha);
    fm_loss_distill(lesson->local, lesson->meme, 1 - alpha, settings->temperature);

    fm_loss_supervise(lesson->meme, lesson->labels, beta);
    fm_loss_distill(lesson->meme, lesson->local, 1 - beta, settings->temperature);
}

const fm_algorithm fm_algorithm_fml = {
    .kind = {.name = "fml",
             .help =
                 "Federated Mutual Learning: a node's local model and its meme teach each other, "
                 "and the global model is the plain mean of the memes.",
             .options = options,
             .settings_size = sizeof(fml_settings)},
    .has_global = true,
    .has_local = true,
    .aggregator = &fm_averaging_aggregator,
    .node = &fm_averaging_node,
    .rules = &(const fm_rules){.teach = teach},
};
