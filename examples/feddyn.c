/*
 * A plugin: FedDyn (Acar et al., arXiv 2111.04263, Algorithm 1).
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags fedmeme) feddyn.c -o feddyn.so
 *     fedmeme sim demo.json --plugin feddyn.so --set algorithm=feddyn
 *
 * A node's memory g is the gradient of its loss where it last stopped. The aggregator's guide h is
 * the mean of g over all nodes. From the global model x:
 *
 *     a node minimises   loss(w) - <g, w> + alpha / 2 * |w - x|^2
 *     and then           g -= alpha * (w - x)
 *     the aggregator     h -= alpha * turnout * (mean w - x),  x = mean w - h / alpha
 */
#include <fedmeme/algorithm.h>

typedef struct feddyn_settings {
    double alpha;
} feddyn_settings;

static const fm_option options[] = {
    {FM_OPTION(feddyn_settings, alpha, real), .fallback = "0.1", .min = 0, .above_min = true,
     .max = 1000, .help = "how strongly the meme is pulled to the global model"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .has_memory = true, .has_guide = true};
}

/* On a node, at every step: the gradient of the two added terms. */
static void regularize(const fm_task *task, fm_slice slice, float *gradient)
{
    const feddyn_settings *settings = task->settings;
    const float alpha = (float)settings->alpha;
    for (size_t i = 0; i < slice.count; i++)
        gradient[i] += alpha * (slice.weights[i] - slice.global[i]) - slice.memory[i];
}

/* On a node, after its last step. */
static void remember(fm_task *task)
{
    const feddyn_settings *settings = task->settings;
    const float alpha = (float)settings->alpha;
    for (const fm_slice *s = task->slices; s < task->slices + task->slice_count; s++)
        for (size_t i = 0; i < s->count; i++)
            s->memory[i] -= alpha * (s->weights[i] - s->global[i]);
}

/* On the aggregator. The step comes in as mean w - x. */
static void conclude(const fm_outcome *outcome, fm_merged merged)
{
    const feddyn_settings *settings = outcome->settings;
    for (size_t i = 0; i < merged.count; i++) {
        merged.guide[i] -= (float)(settings->alpha * outcome->turnout * merged.step[i]);
        merged.step[i] -= merged.guide[i] / settings->alpha;
    }
}

static const fm_algorithm feddyn = {
    .kind = {.name = "feddyn",
             .help = "Each node's loss gains terms that move its minimum to that of all nodes.",
             .options = options,
             .settings_size = sizeof(feddyn_settings)},
    .plan = plan,
    .steer_meme = regularize,
    .finish = remember,
    .conclude = conclude,
};

FM_PLUGIN(feddyn);
