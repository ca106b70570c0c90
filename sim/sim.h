/*
 * The simulator: an aggregator, and one host with all the nodes, in one process. They are the same
 * state machines as anywhere else, and talk only through nng, over inproc://. Their clock is
 * virtual: it stands still, unless the experiment has devices.
 *
 * In a cluster, each rank is a host with a slice of the nodes, and rank 0 also has the aggregator
 * and the records (ranks/). The result is the same.
 */
#ifndef FM_SIM_SIM_H
#define FM_SIM_SIM_H

#include "aggregator/run.h"
#include "aggregator/server.h"
#include "sim/ranks/cluster.h"
#include "sim/ranks/slices.h"

typedef struct fm_sim_options {
    fm_run_request run;
    size_t memory; /* bytes for the nodes' private state; 0: a share of the machine's */
    double checkpoint_interval; /* see aggregator/pace.h */
    fm_cluster *cluster; /* borrowed; NULL for one process. Threads and memory are a rank's */
} fm_sim_options;

/* What a simulation is about to do. It lasts as long as the simulation. */
typedef struct fm_sim_plan {
    const fm_run *run;
    const fm_partition *partition;
    size_t memory;

    /* Only in a cluster: */
    fm_cluster *cluster;
    fm_slices slices;
    size_t threads; /* of all ranks, once the run is recorded */
} fm_sim_plan;

typedef struct fm_sim fm_sim;

/* Reads and checks everything, and records nothing. The result has a plan, and cannot be run. */
FM_CHECKED fm_status fm_sim_prepare(fm_sim **out, const fm_sim_options *options, fm_error *error);

/* Reads and checks everything, and only then adds the run to the records, or reopens it. */
FM_CHECKED fm_status fm_sim_create(fm_sim **out, const fm_sim_options *options, fm_error *error);
void fm_sim_destroy(fm_sim *sim);
FM_DEFINE_CLEANUP(fm_sim, fm_sim_destroy)

const fm_sim_plan *fm_sim_plan_of(const fm_sim *sim);

/* Once. The records say how it ended. `seconds` is from the first round until all is stored. */
FM_CHECKED fm_status fm_sim_run(double *seconds, fm_sim *sim, fm_watcher watcher, fm_error *error);

/*
 * All that a rank other than 0 does, in place of the above: it takes the experiment from rank 0,
 * and hosts its slice until the cluster ends. Any failure goes to rank 0, through the cluster.
 */
void fm_sim_follow(const fm_sim_options *options);

#endif
