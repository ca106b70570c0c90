/*
 * What the records say. Answers are new JSON values, with the columns of the statement of that name
 * in statements.sql. Thread-safe.
 */
#ifndef FM_RECORDS_QUERIES_H
#define FM_RECORDS_QUERIES_H

#include "base/json.h"
#include "base/state.h"
#include "records/db.h"

/* The room inside the file that old checkpoints have left free. */
FM_CHECKED fm_status fm_query_spare_bytes(size_t *bytes, fm_db *db, fm_error *error);

/* An array: catalog, with "tags" parsed. It is what runs are chosen by. */
FM_CHECKED fm_status fm_query_catalog(json_t **out, fm_db *db, fm_error *error);

/* An array: list_runs. */
FM_CHECKED fm_status fm_query_runs(json_t **out, fm_db *db, fm_error *error);

/* An object: one_run, with "config" and "data" parsed, and "best" from run_bests. */
FM_CHECKED fm_status fm_query_run(json_t **out, fm_db *db, size_t run, fm_error *error);

/* Each finds the latest such run, or 0. An unfinished one is deployed, and may differ in
 * `attendance`.
 */
FM_CHECKED fm_status fm_query_last_run(size_t *run, fm_db *db, const char *mode, fm_error *error);
FM_CHECKED fm_status fm_query_run_with_uuid(size_t *run, fm_db *db, const char *uuid,
                                            fm_error *error);
FM_CHECKED fm_status fm_query_unfinished_namesake(size_t *run, fm_db *db, const char *name,
                                                  fm_error *error);
FM_CHECKED fm_status fm_query_unfinished_run(size_t *run, fm_db *db, const json_t *config,
                                             fm_error *error);

/* Arrays: run_rounds, run_nodes and run_registry. */
FM_CHECKED fm_status fm_query_rounds(json_t **out, fm_db *db, size_t run, fm_error *error);
FM_CHECKED fm_status fm_query_nodes(json_t **out, fm_db *db, size_t run, fm_error *error);
FM_CHECKED fm_status fm_query_registry(json_t **out, fm_db *db, size_t run, fm_error *error);

/* Refuses a run, as fm_query_run gave it, whose saved state this build cannot read. */
FM_CHECKED fm_status fm_query_check_state(const json_t *run, fm_error *error);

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
