/* Whether a run fits in memory and on the disk, worked out before it starts. */
#ifndef FM_SIM_BUDGET_H
#define FM_SIM_BUDGET_H

#include "sim/sim.h"

/* All in bytes. */
typedef struct fm_budget {
    size_t working; /* memory whatever the paging: data, the aggregator, and each thread's desk */
    size_t aggregator; /* its part of that */
    size_t state;      /* the private state of the nodes that can be expected to train */
    size_t disk_least; /* one checkpoint, the log that it passes through, and the metrics */
    size_t disk_most;  /* with best models, and the next checkpoint beside the last */
} fm_budget;

fm_budget fm_budget_of(const fm_sim_plan *plan);

typedef struct fm_room {
    size_t memory;
    size_t disk;
} fm_room;

/*
 * Refuses a run that cannot fit, and adds a line to `warnings` for one that may not. A `*memory`
 * for private state of 0 becomes half of what the rest leaves.
 */
FM_CHECKED fm_status fm_budget_fit(size_t *memory, fm_buffer *warnings, fm_budget budget,
                                   fm_room room, fm_error *error);

#endif
