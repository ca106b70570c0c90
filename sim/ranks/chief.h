/*
 * Rank 0's side of a run among ranks, in place of a port and a switchboard: it gives the
 * aggregator's tasks to the ranks that host their nodes, takes in what comes back, and keeps all
 * ranks' state in its records. Rank 0 has a deputy like any other, on a thread.
 */
#ifndef FM_SIM_RANKS_CHIEF_H
#define FM_SIM_RANKS_CHIEF_H

#include "sim/sim.h"

typedef struct fm_chief fm_chief;

/* Sets the briefed ranks going. Borrows `plan`, whose run has begun. */
FM_CHECKED fm_status fm_chief_create(fm_chief **out, const fm_sim_plan *plan, fm_error *error);

/* Ends the cluster. */
void fm_chief_destroy(fm_chief *chief);
FM_DEFINE_CLEANUP(fm_chief, fm_chief_destroy)

/* For a server without a port. */
fm_keeper fm_chief_keeper(fm_chief *chief);

#endif
