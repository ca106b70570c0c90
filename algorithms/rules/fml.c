/*
 * Federated Mutual Learning (Shen et al., arXiv 2006.16765). On each batch, with the teacher held
 * constant, a node's two models minimise
 *
 *     local:  alpha * CE(local, y) + (1 - alpha) * KL(meme  || local)
 *     meme:   beta  * CE(meme,  y) + (1 - beta)  * KL(local || meme)
 *
 * and the new global model is the plain mean of the memes.
 */
#include <fedmeme/algorithm.h>

typedef enum trust {
    TRUST_ALWAYS = 1,
    TRUST_WHERE_RIGHT,
} trust;

typedef struct fml_settings {
    fm_ramp alpha;
    fm_ramp beta;
    double temperature;
    trust trust;
    size_t head;
} fml_settings;

static const char *const trusts[] = {"always", "right", NULL};

static const fm_option options[] = {
    {FM_OPTION(fml_settings, alpha, ramp), .fallback = "0.5",
     .help = "the share of the local model's loss that comes from the labels, and not the meme"},
    {FM_OPTION(fml_settings, beta, ramp), .fallback = "0.5",
     .help = "the share of the meme's loss that comes from the labels, and not the local model"},
    {FM_OPTION(fml_settings, temperature, real), .fallback = "1", .min = 0.01, .max = 1000,
     .help = "divides the logits in both KL terms, which are then multiplied by its square"},
    {FM_OPTION(fml_settings, trust, choice), .fallback = "\"always\"", .choices = trusts,
     .help = "under \"right\", a row that the teacher puts in the wrong class is learnt from its "
             "label alone; regression has no wrong class"},
    {FM_OPTION(fml_settings, head, count), .fallback = "0", .min = 0, .max = 1000,
     .help = "how many of the meme's last layers with weights stay private, so that nodes may "
             "have different tasks"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    const fml_settings *fml = settings;
    *plan = (fm_plan){.has_meme = true, .local = FM_ANY_LOCAL, .head = fml->head};
}

static void teach_one(const fml_settings *fml, const fm_output *student, const fm_output *teacher,
                      fm_labels labels, double from_labels)
{
    fm_loss_supervise(student, labels, from_labels);
    fm_loss_distill(student, teacher, 1 - from_labels, fml->temperature);
    if (fml->trust == TRUST_ALWAYS || teacher->classes == 1)
        return;

    for (size_t row = 0; row < student->rows; row++)
        if (fm_output_choice(teacher, row) != labels.of[row])
            fm_loss_supervise_row(student, labels, 1, row);
}

static void teach(const fm_task *task, const fm_lesson *lesson)
{
    const fml_settings *fml = task->settings;
    const double alpha = fm_ramp_at(&fml->alpha, task->round - 1);
    const double beta = fm_ramp_at(&fml->beta, task->round - 1);

    teach_one(fml, lesson->local, lesson->meme, lesson->labels, alpha);
    teach_one(fml, lesson->meme, lesson->local, lesson->labels, beta);
}

const fm_algorithm fm_algorithm_fml = {
    .kind = {.name = "fml",
             .help =
                 "Federated Mutual Learning: a node's local model and its meme teach each other, "
                 "and the global model is the plain mean of the memes.",
             .options = options,
             .settings_size = sizeof(fml_settings)},
    .plan = plan,
    .teach = teach,
};
