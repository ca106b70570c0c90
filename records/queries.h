/*
 * What the records say. Answers are new JSON values, with the columns of the statement of that name
 * in statements.sql. Thread-safe.
 */
#ifndef FM_RECORDS_QUERIES_H
#define FM_RECORDS_QUERIES_H

#include "base/hash.h"
#include "base/json.h"
#include "base/score.h"
#include "base/state.h"
#include "records/db.h"

/* The room inside the file that old checkpoints have left free. */
FM_CHECKED fm_status fm_query_spare_bytes(size_t *bytes, fm_db *db, fm_error *error);

/* An array: catalog, with "tags" parsed. It is what runs are chosen by. */
FM_CHECKED fm_status fm_query_catalog(json_t **out, fm_db *db, fm_error *error);

/* An array: list_runs, with "tags" parsed. */
FM_CHECKED fm_status fm_query_runs(json_t **out, fm_db *db, fm_error *error);

/*
 * An object: one_run, with "config", "data" and "tags" parsed, and "last" and "best" as in
 * standings.h. In full, it also has "by_round" and "by_node", as of the same moment.
 */
FM_CHECKED fm_status fm_query_run(json_t **out, fm_db *db, size_t run, fm_error *error);
FM_CHECKED fm_status fm_query_run_in_full(json_t **out, fm_db *db, size_t run, fm_error *error);

/* What "last" and "best" of a run, as fm_query_run gave it, go by. */
fm_criterion fm_query_criterion(const json_t *run);

/* A score by the run's criterion to be reached, by the global model or by the nodes' own. */
typedef struct fm_target {
    bool local;
    double score;
} fm_target;

/* An object: run_cost, whose members are null if the target was not reached. */
FM_CHECKED fm_status fm_query_cost(json_t **out, fm_db *db, size_t run, fm_target target,
                                   fm_error *error);

/* All that decides the result of a simulation. */
typedef struct fm_run_identity {
    const char *config; /* as fm_json_print writes it */
    fm_digest data;
    fm_digest init;
    fm_digest plugin; /* as it ends the run's `build`; empty for none */
} fm_run_identity;

/*
 * Arrays of {"run", "config"} for fm_resume_find, with the config as text: the simulations that may
 * be of that identity, the furthest first; and the latest first, an aggregator's unfinished runs
 * and the runs of a peer as that node.
 */
FM_CHECKED fm_status fm_query_twin_runs(json_t **out, fm_db *db, fm_run_identity identity,
                                        fm_error *error);
FM_CHECKED fm_status fm_query_unfinished_runs(json_t **out, fm_db *db, fm_error *error);
FM_CHECKED fm_status fm_query_peer_runs(json_t **out, fm_db *db, size_t node, fm_error *error);

/* Each finds the latest such run, or 0. A namesake is deployed, and has not diverged. */
FM_CHECKED fm_status fm_query_last_run(size_t *run, fm_db *db, const char *mode, fm_error *error);
FM_CHECKED fm_status fm_query_run_with_uuid(size_t *run, fm_db *db, const char *uuid,
                                            fm_error *error);
FM_CHECKED fm_status fm_query_namesake(size_t *run, fm_db *db, const char *name, fm_error *error);
FM_CHECKED fm_status fm_query_unfinished_namesake(size_t *run, fm_db *db, const char *name,
                                                  fm_error *error);

/* An array: node_names. A simulated node has a name if it is a site. */
FM_CHECKED fm_status fm_query_node_names(json_t **out, fm_db *db, size_t run, fm_error *error);

/* An array: run_registry. */
FM_CHECKED fm_status fm_query_registry(json_t **out, fm_db *db, size_t run, const char *role,
                                       fm_error *error);

/* Refuses a run whose saved state, memos and letters are of a newer version. */
FM_CHECKED fm_status fm_query_check_state(fm_db *db, size_t run, fm_error *error);

/* A node as the run's last checkpoint holds it. Starts as {0}. */
typedef struct fm_snapshot {
    fm_state state;
    size_t round;      /* 0 if there is no checkpoint yet */
    size_t best_round; /* 0 if the node had no score by then */
} fm_snapshot;

FM_CHECKED fm_status fm_query_snapshot(fm_snapshot *snapshot, fm_db *db, size_t run, size_t node,
                                       fm_error *error);
void fm_snapshot_cleanup(fm_snapshot *snapshot);

#endif
