/* A rank's share of a machine that it may have in common with other ranks. */
#ifndef FM_SIM_RANKS_LOCALITY_H
#define FM_SIM_RANKS_LOCALITY_H

#include "sim/budget.h"

/* One for each processor that the launcher has left it, less what its rivals will take. */
size_t fm_locality_threads(const fm_cluster *cluster);

/* Cuts the plan's slices, and does as fm_budget_fit for this rank's, in its share of the memory. */
FM_CHECKED fm_status fm_locality_fit(fm_sim_plan *plan, fm_buffer *warnings, fm_room machine,
                                     fm_error *error);

#endif
