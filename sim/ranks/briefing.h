/*
 * Before a run is recorded, the ranks make sure that they would all compute the same. Rank 0 alone
 * reads the experiment, and briefs the others with it and with the facts that it found: its build,
 * its kernels, and the digests of its inputs. Each loads the data itself, and compares.
 */
#ifndef FM_SIM_RANKS_BRIEFING_H
#define FM_SIM_RANKS_BRIEFING_H

#include "aggregator/run.h"
#include "sim/ranks/cluster.h"

/* On rank 0: waits until all are ready. `threads` are those of all ranks together. */
FM_CHECKED fm_status fm_briefing_give(size_t *threads, fm_cluster *cluster, const fm_run *run,
                                      fm_error *error);

/* On the others, first this: `config` is the experiment, and lasts as long as `brief`. */
FM_CHECKED fm_status fm_briefing_hear(const char **config, fm_packet **brief, fm_cluster *cluster,
                                      fm_error *error);

/* And then this, with the run that it gave. Refuses one that differs from rank 0's. */
FM_CHECKED fm_status fm_briefing_answer(fm_cluster *cluster, const fm_packet *brief,
                                        const fm_run *run, fm_error *error);

#endif
