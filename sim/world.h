/*
 * The devices and networks of simulated nodes, on a virtual clock. Every answer is a pure function
 * of the experiment and the arguments, so nothing here needs a checkpoint. Times are in seconds
 * from the start of the run.
 */
#ifndef FM_SIM_WORLD_H
#define FM_SIM_WORLD_H

#include "aggregator/roster.h"
#include "base/hash.h"

typedef struct fm_world fm_world;

/* Borrows `experiment`, and reads its trace file, if it has one. */
FM_CHECKED fm_status fm_world_create(fm_world **out, const fm_experiment *experiment,
                                     fm_error *error);
void fm_world_destroy(fm_world *world);
FM_DEFINE_CLEANUP(fm_world, fm_world_destroy)

/* Of what the trace file said. Empty without one. */
fm_digest fm_world_digest(const fm_world *world);

bool fm_world_is_online(const fm_world *world, size_t node, double now);

/* When the update of a task that is set at `now` arrives; INFINITY if it never does. */
double fm_world_arrival(const fm_world *world, fm_errand errand, double now);

#endif
