/*
 * SCAFFOLD (Karimireddy et al., arXiv 1910.06378, Algorithm 1 with option II). The guide is the
 * server's control variate c, and a node's memory is its own, c_i. Over K steps in all:
 *
 *     each step:   y -= rate * (c - c_i), after the optimiser's own step
 *     at the end:  c_i += (x - y) / (K * rate) - c
 *     aggregator:  c += turnout * the mean change of c_i
 *
 * The correction stays outside the optimiser, so c_i is the mean of that optimiser's steps. Inside
 * it, momentum would multiply a correction that already has momentum in it.
 */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true,
                      .has_memory = true,
                      .has_guide = true,
                      .sends_guide = true,
                      .has_report = true};
}

static void correct(const fm_task *task)
{
    const float rate = (float)task->rate;
    for (const fm_slice *s = task->slices; s < task->slices + task->slice_count; s++)
        for (size_t i = 0; i < s->count; i++)
            s->weights[i] -= rate * (s->guide[i] - s->memory[i]);
}

static void finish(fm_task *task)
{
    /* A node that cannot move learns nothing of its drift. */
    if (task->rate == 0)
        return;

    const double path = (double)task->steps * task->rate;
    for (const fm_slice *s = task->slices; s < task->slices + task->slice_count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            s->report[i] = (float)(((double)s->global[i] - s->weights[i]) / path - s->guide[i]);
            s->memory[i] += s->report[i];
        }
    }
}

static void conclude(const fm_outcome *outcome, fm_merged merged)
{
    for (size_t i = 0; i < merged.count; i++)
        merged.guide[i] += (float)(outcome->turnout * merged.report[i]);
}

const fm_algorithm fm_algorithm_scaffold = {
    .kind = {.name = "scaffold",
             .help = "Control variates correct each node's drift, for twice the traffic. The "
                     "global model is the plain mean of the memes."},
    .plan = plan,
    .after_step = correct,
    .finish = finish,
    .conclude = conclude,
};
