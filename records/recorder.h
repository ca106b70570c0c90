/*
 * The one writer of a run: its rounds, the state of its nodes, and its checkpoints. Thread-safe.
 *
 * State that is saved does not count until the next checkpoint commits it, all at once. A crash
 * therefore leaves the last checkpoint whole, and a resume drops whatever came after it.
 */
#ifndef FM_RECORDS_RECORDER_H
#define FM_RECORDS_RECORDER_H

#include "base/json.h"
#include "base/round_report.h"
#include "base/score.h"
#include "base/state.h"
#include "records/db.h"

typedef struct fm_recorder fm_recorder;

/* The modes of a run. */
#define FM_SIMULATED "simulated"
#define FM_DEPLOYED "deployed"
#define FM_ON_NODE "node"
#define FM_ON_PEER "peer"

typedef struct fm_run_facts {
    const char *name;
    const char *algorithm;
    size_t seed;
    const json_t *config;
    const char *build;
    const char *kernels;
    const json_t *data;
    const char *data_sha256;
    const char *init_sha256;
    const char *mode;
    const char *uuid; /* NULL for a new one */
    fm_criterion criterion;
} fm_run_facts;

/* Adds a run. `db` is borrowed. */
FM_CHECKED fm_status fm_recorder_create(fm_recorder **out, fm_db *db, const fm_run_facts *facts,
                                        fm_error *error);

/* Takes over an existing run, and changes nothing yet. Refuses one that a process is at work on. */
FM_CHECKED fm_status fm_recorder_claim(fm_recorder **out, fm_db *db, size_t run, fm_error *error);

/* Sets a claimed run going again from its last checkpoint, under `config`. */
FM_CHECKED fm_status fm_recorder_reopen(fm_recorder *recorder, const json_t *config,
                                        fm_error *error);

void fm_recorder_destroy(fm_recorder *recorder);
FM_DEFINE_CLEANUP(fm_recorder, fm_recorder_destroy)

size_t fm_recorder_run(const fm_recorder *recorder);

/* For a run whose data is known only as its nodes join. */
FM_CHECKED fm_status fm_recorder_describe(fm_recorder *recorder, const json_t *data,
                                          const char *init_sha256, fm_error *error);

/* Adds to what the round has so far: a node records a round task by task. */
FM_CHECKED fm_status fm_recorder_add_round(fm_recorder *recorder, const fm_round_report *report,
                                           fm_error *error);

typedef struct fm_node_state {
    size_t node; /* 0 for the aggregator */
    fm_state *state;
} fm_node_state;

/* Writes what has changed in the states, in one transaction, and marks it as saved. */
FM_CHECKED fm_status fm_recorder_save(fm_recorder *recorder, const fm_node_state *states,
                                      size_t count, fm_error *error);

/* Fills the empty `state` with what was last saved for `node`, which may be nothing. */
FM_CHECKED fm_status fm_recorder_load(fm_recorder *recorder, fm_state *state, size_t node,
                                      fm_error *error);

/* Appends a size_t for each node that has something saved. */
FM_CHECKED fm_status fm_recorder_list_saved(fm_buffer *nodes, fm_recorder *recorder,
                                            fm_error *error);

/* Raises the epsilon that the run has spent. It is durable with the next checkpoint. */
FM_CHECKED fm_status fm_recorder_spend(fm_recorder *recorder, double epsilon, fm_error *error);

/* Makes all that was saved the state after `round`, and drops what that replaces. */
FM_CHECKED fm_status fm_recorder_checkpoint(fm_recorder *recorder, size_t round, fm_error *error);

/* A checkpoint that can be exported from, and not resumed: training has diverged. */
FM_CHECKED fm_status fm_recorder_diverge(fm_recorder *recorder, size_t round, fm_error *error);

/* The last checkpoint and the end of the run, as one. `model_sha256` may be NULL. */
FM_CHECKED fm_status fm_recorder_finish(fm_recorder *recorder, size_t round,
                                        const char *model_sha256, fm_error *error);

/*
 * Records that the run was interrupted (FM_STOPPED) or has failed. If even that cannot be written,
 * the run shows as interrupted once the recorder is gone.
 */
void fm_recorder_abandon(fm_recorder *recorder, fm_status status, const fm_error *cause);

#endif
