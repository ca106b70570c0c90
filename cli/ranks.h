/* The program as one of several that mpirun or srun has started. Rank 0 speaks for them all. */
#ifndef FM_CLI_RANKS_H
#define FM_CLI_RANKS_H

#include "cli/command.h"
#include "sim/ranks/cluster.h"

/* Does nothing in a process on its own. Otherwise joins the others, or refuses `command`. */
FM_CHECKED fm_status fm_ranks_join(const fm_command *command, fm_error *error);

/* NULL in a process that is on its own. */
fm_cluster *fm_ranks_cluster(void);

/*
 * Turns how the command ended into how this process ends. Any rank but 0 hands a failure to that
 * one and succeeds, since a launcher kills all ranks as soon as one has failed.
 */
FM_CHECKED fm_status fm_ranks_pass_on(fm_status status, const fm_error *error);

/* Waits for the others. A launcher that has been told to stop may never let it return. */
FM_CHECKED fm_status fm_ranks_leave(fm_error *error);

#endif
