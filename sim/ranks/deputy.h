/* A rank's part in a run: a host with a slice of the nodes, and what the other ranks ask of it. */
#ifndef FM_SIM_RANKS_DEPUTY_H
#define FM_SIM_RANKS_DEPUTY_H

#include "sim/sim.h"

/*
 * Waits for the chief's word, and serves until the cluster has ended or failed. It tells the
 * cluster of its own failure, and so has none to return.
 */
void fm_deputy_serve(const fm_sim_plan *plan);

#endif
