/*
 * Being started by mpirun or srun. That is told from the environment, so that no other process pays
 * for MPI, which takes several times the memory of an idle node.
 */
#ifndef FM_SIM_RANKS_LAUNCHER_H
#define FM_SIM_RANKS_LAUNCHER_H

#include "base/error.h"
#include "sim/ranks/fabric.h"

/* The processes that were started together with this one; 1 if none were, or FEDMEME_MPI is 0. */
size_t fm_launcher_ranks(void);

/* Loads the module, from beside the program or from where it is installed, and joins the others. */
FM_CHECKED fm_status fm_launcher_join(fm_fabric *fabric, const fm_fabric_module **module,
                                      fm_error *error);

#endif
