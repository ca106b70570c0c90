/*
 * Running an experiment, as `fedmeme sim` does and with the same records and results. It prints
 * nothing, and catches no signal. A simulation belongs to one thread; several may run at once.
 *
 * The structs that the library hands out are its own, and a later release may add to their ends.
 */
#ifndef FEDMEME_SIMULATION_H
#define FEDMEME_SIMULATION_H

#include <fedmeme/api.h>
#include <fedmeme/status.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct fm_simulation fm_simulation;

/*
 * Accuracies are fractions. RMSEs are for regression, AUCs for two classes, and NDCGs for ranking.
 * What was not measured is NaN.
 */
typedef struct fm_round_result {
    size_t round;  /* from 1 */
    size_t rounds; /* that the run is to have */
    size_t participants;
    size_t rejections;
    double seconds;
    double train_loss;
    double global_accuracy; /* on the test set */
    double local_accuracy;  /* of the nodes that were scored in this round, on their holdouts */
    double global_rmse;
    double local_rmse;
    double global_auc;
    double local_auc;
    double global_ndcg;
    double local_ndcg;
    double epsilon; /* under privacy: spent so far */
} fm_round_result;

/* Named as in `fedmeme sim --json`, with NaN or "" for null. */
typedef struct fm_run_result {
    size_t run;
    size_t rounds; /* recorded so far */
    double seconds;
    double virtual_seconds;
    double global_accuracy;
    double local_accuracy;
    double global_rmse;
    double local_rmse;
    double global_auc;
    double local_auc;
    double global_ndcg;
    double local_ndcg;
    double epsilon;
    const char *model_sha256;
    const char *warnings; /* lines, each with its newline */
} fm_run_result;

/* Set `size`, and one of the next two. What is left zero has its default. */
typedef struct fm_simulation_options {
    size_t size;            /* sizeof(fm_simulation_options), which tells its version */
    const char *experiment; /* its file */
    size_t resume;          /* the run to go on with */

    const char *const *assignments; /* "KEY=VALUE" as for --set; ends with NULL */
    const char *db;                 /* by default runs.db */
    size_t threads;                 /* by default one for each processor */
    size_t memory;                  /* bytes, as for --memory */

    /* Called by fm_simulation_run on its own thread, once a round is recorded. */
    void (*on_round)(fm_simulation *simulation, const fm_round_result *result, void *context);
    void *context;
} fm_simulation_options;

/*
 * Reads and checks the experiment and its data, and then adds the run to the records, or reopens
 * it. Of the options it keeps only `on_round` and `context`.
 */
FM_API fm_status fm_simulation_create(fm_simulation **out, const fm_simulation_options *options,
                                      fm_error *error);
FM_API void fm_simulation_destroy(fm_simulation *simulation); /* takes NULL */

/* Runs the rounds that are left, once. After FM_STOPPED, a new simulation can resume the run. */
FM_API fm_status fm_simulation_run(fm_simulation *simulation, fm_error *error);

/*
 * Asks it to stop with a checkpoint, by the end of this round. Asked again, it stops at once. This
 * alone may be called from any thread, and from a signal handler.
 */
FM_API void fm_simulation_stop(fm_simulation *simulation);

/* As of fm_simulation_create or fm_simulation_run, however that ended. Lasts until the next. */
FM_API const fm_run_result *fm_simulation_result(const fm_simulation *simulation);

/* Writes a model of the last checkpoint, as `fedmeme export` does. Node 0's is the global one. */
FM_API fm_status fm_simulation_export(fm_simulation *simulation, size_t node, bool best,
                                      const char *path, fm_error *error);

#endif
