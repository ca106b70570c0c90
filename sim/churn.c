/*
 * Drawing one spell after another would take longer the later the time. Instead, the points of a
 * Poisson process cut time into cycles, of mean length online + offline. Such a process has no
 * memory, so each stretch of time can draw its own points from its own stream, and a cycle is found
 * by looking at the few stretches around it.
 *
 * A node is online for the first online / (online + offline) of each cycle. Both kinds of spell are
 * thus exponential with the means that were asked for, and the chance of being online is that share
 * at every moment, since cycles also run before time 0. The price is that an absence is in
 * proportion to the stay before it. The stay after it, in which a waiting task runs, is
 * independent.
 */
#include "sim/churn.h"

#include <math.h>

/* Some 3,000 years. Later, a double could not tell the ends of a short spell apart. */
#define END_OF_TIME 1e11

typedef struct cycle {
    double start;
    double end;
} cycle;

/* Draws the points of one stretch, `mean` seconds long, and keeps those that are nearest `time`. */
static void narrow(cycle *around, double time, double mean, fm_random random, int64_t stretch)
{
    fm_random points = fm_random_branch(random, (size_t)stretch);

    double offset = -log(fm_random_uniform(&points));
    while (offset < 1) {
        const double point = ((double)stretch + offset) * mean;
        if (point <= time)
            around->start = fmax(around->start, point);
        else
            around->end = fmin(around->end, point);
        offset -= log(fm_random_uniform(&points));
    }
}

static cycle cycle_around(double time, double mean, fm_random random)
{
    const int64_t stretch = (int64_t)(time / mean);
    cycle around = {-INFINITY, INFINITY};
    narrow(&around, time, mean, random, stretch);

    /* Both neighbours always, as the division rounds. A stretch has no point one time in e. */
    for (int64_t reach = 1; reach == 1 || isinf(around.end - around.start); reach++) {
        narrow(&around, time, mean, random, stretch - reach);
        narrow(&around, time, mean, random, stretch + reach);
    }
    return around;
}

fm_spell fm_churn_at(fm_churn churn, fm_random random, double time)
{
    if (churn.online == 0)
        return (fm_spell){.online = true, .until = INFINITY};
    if (time >= END_OF_TIME)
        return (fm_spell){.online = false, .until = INFINITY};

    const double mean = churn.online + churn.offline;
    const cycle around = cycle_around(time, mean, random);
    const double leaves = around.start + (around.end - around.start) * (churn.online / mean);
    return time < leaves ? (fm_spell){true, leaves} : (fm_spell){false, around.end};
}
