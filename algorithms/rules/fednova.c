/*
 * FedNova (Wang et al., arXiv 2007.07481). A node that takes more steps moves further, and would
 * drag the mean its way. So with p a node's share of the rows, and a the reach of its steps:
 *
 *     step = sum(p * a) * sum(p * (meme - global) / a)
 */
#include <fedmeme/algorithm.h>

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true, .weighs_by_rows = true, .numbers = 1};
}

static void finish(fm_task *task)
{
    /* One step reaches 1, give or take its rounding. */
    task->numbers[0] = task->reach > 1 ? task->reach : 1;
}

static double weigh(const void *settings, const double *numbers)
{
    (void)settings;
    return 1 / numbers[0];
}

static void conclude(const fm_outcome *outcome, fm_merged merged)
{
    for (size_t i = 0; i < merged.count; i++)
        merged.step[i] *= outcome->numbers[0];
}

const fm_algorithm fm_algorithm_fednova = {
    .kind = {.name = "fednova",
             .help = "FedAvg in which each node's change is normalised by its number of steps, "
                     "momentum included."},
    .plan = plan,
    .finish = finish,
    .weigh = weigh,
    .conclude = conclude,
};
