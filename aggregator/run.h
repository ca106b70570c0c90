/* A run, new or resumed, as the simulator, the aggregator daemon and a peer get it ready. */
#ifndef FM_AGGREGATOR_RUN_H
#define FM_AGGREGATOR_RUN_H

#include "aggregator/aggregator.h"
#include "base/log.h"
#include "records/recorder.h"

/* The texts are borrowed for the run's lifetime. */
typedef struct fm_run_request {
    const char *experiment; /* its file; NULL to resume */
    size_t resume;          /* the run to go on with */
    fm_list assignments;    /* of "KEY=VALUE" */
    const char *db;
    size_t threads;     /* 0: one for each processor */
    const char *config; /* for a new run without a file: an experiment as it is recorded */
    bool continues; /* with the deployed run of the experiment's name, even if that has finished */
} fm_run_request;

/* Starts with its first two fields. The functions below fill in the rest, in their order. */
typedef struct fm_run {
    fm_run_request request;
    const char *mode; /* FM_SIMULATED, FM_DEPLOYED or FM_ON_PEER */

    fm_experiment *experiment;
    json_t *resumed; /* the run as it was found; NULL for a new one */
    size_t finished; /* rounds, from before */
    size_t threads;
    fm_kernels kernels;
    fm_phrase kernels_title;
    fm_data *data;
    fm_digest data_digest;

    fm_setup *setup;
    fm_digest init_digest;

    fm_db *db;
    fm_recorder *recorder;
    fm_buffer warnings; /* lines, each with its newline */

    fm_pool *pool;
    fm_state state;
    fm_aggregator *aggregator;
} fm_run;

/*
 * Reads the experiment and its data. A deployed experiment that has an unfinished run resumes it.
 */
FM_CHECKED fm_status fm_run_load(fm_run *run, fm_error *error);

/* For a caller that has set `db`, and found in it the run to go on with. */
FM_CHECKED fm_status fm_run_take_over(fm_run *run, size_t number, fm_error *error);

/* Fits the experiment to the data. */
FM_CHECKED fm_status fm_run_set_up(fm_run *run, fm_error *error);

/*
 * In its place, where the nodes hold the rows: the first gives the new description of the data
 * (agreement.h), and lets go of the training rows; the second is for once that is settled.
 */
FM_CHECKED fm_status fm_run_describe(json_t **agreement, fm_run *run, fm_error *error);
FM_CHECKED fm_status fm_run_set_up_as_agreed(fm_run *run, json_t *agreement, fm_error *error);

/* Adds the run to the records, or reopens it. `data` is its description. */
FM_CHECKED fm_status fm_run_record(fm_run *run, const json_t *data, fm_error *error);

/* Makes the aggregator, from the last checkpoint if there is one. */
FM_CHECKED fm_status fm_run_begin(fm_run *run, uint64_t stamp, fm_roster roster, fm_error *error);

void fm_run_log_warnings(const fm_run *run, fm_log log);
void fm_run_cleanup(fm_run *run);

/* Both are of the run as it was found. */
bool fm_run_has_rounds_left(const fm_run *run);
bool fm_run_has_work_left(const fm_run *run);

#endif
