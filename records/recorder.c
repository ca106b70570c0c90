#include "records/recorder.h"

#include "records/state_table.h"

/* `fedmeme runs list` takes a claim for a moment, to see whether it is free. */
enum {
    CLAIM_TRIES = 20,
    CLAIM_RETRY_MS = 10,
};

struct fm_recorder {
    fm_db *db;
    size_t run;
    fm_claim claim;
    size_t checkpoint; /* the last one; under the database's mutex */
};

static fm_status claim_run(fm_recorder *recorder, fm_error *error)
{
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        FM_TRY(fm_db_claim(&recorder->claim, recorder->db, recorder->run, error));
        if (recorder->claim.held)
            return FM_OK;
        sqlite3_sleep(CLAIM_RETRY_MS);
    }
    return FM_REFUSE(error, "run %zu in %s is still running in another process", recorder->run,
                     recorder->db->path);
}

static fm_status add_run(fm_recorder *recorder, const fm_run_facts *facts, fm_error *error)
{
    FM_OWNED(fm_buffer) config = {0};
    FM_OWNED(fm_buffer) data = {0};
    fm_json_print(&config, facts->config);
    fm_json_print(&data, facts->data);
    FM_TRY(fm_buffer_check(&config, error));
    FM_TRY(fm_buffer_check(&data, error));

    const fm_sql add = FM_SQL(
        "add_run", FM_TEXT(facts->name), FM_TEXT(facts->algorithm), FM_INTEGER(facts->seed),
        FM_TEXT(config.data), FM_TEXT(facts->build), FM_TEXT(facts->kernels), FM_TEXT(data.data),
        FM_TEXT(facts->data_sha256), FM_TEXT(facts->init_sha256), FM_INTEGER(FM_STATE_VERSION),
        FM_TEXT(facts->mode), FM_TEXT(facts->uuid), FM_TEXT(fm_criterion_name(facts->criterion)));
    return fm_sql_integers(&recorder->run, 1, recorder->db, add, error);
}

fm_status fm_recorder_create(fm_recorder **out, fm_db *db, const fm_run_facts *facts,
                             fm_error *error)
{
    FM_OWNED(fm_recorder) *recorder = NULL;
    FM_TRY(FM_NEW(recorder, 1, error));
    recorder->db = db;

    /* The claim comes before the commit, so that no one sees the run without it. */
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));
    FM_TRY(add_run(recorder, facts, error));
    FM_TRY(claim_run(recorder, error));

    /* An earlier database of that name may have left some. */
    FM_TRY(fm_db_remove_files(db, recorder->run, error));
    FM_TRY(fm_transaction_commit(&transaction, error));

    *out = FM_MOVE(recorder);
    return FM_OK;
}

fm_status fm_recorder_claim(fm_recorder **out, fm_db *db, size_t run, fm_error *error)
{
    FM_OWNED(fm_recorder) *recorder = NULL;
    FM_TRY(FM_NEW(recorder, 1, error));
    recorder->db = db;
    recorder->run = run;

    FM_LOCK(&db->mutex);
    FM_TRY(claim_run(recorder, error));
    FM_TRY(fm_sql_integers(&recorder->checkpoint, 1, db, FM_SQL("last_checkpoint", FM_INTEGER(run)),
                           error));

    *out = FM_MOVE(recorder);
    return FM_OK;
}

fm_status fm_recorder_reopen(fm_recorder *recorder, const json_t *config, fm_error *error)
{
    fm_db *db = recorder->db;
    const fm_value run = FM_INTEGER(recorder->run);

    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, config);
    FM_TRY(fm_buffer_check(&text, error));

    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));
    FM_TRY(fm_sql_run(db, FM_SQL("forget_rounds", run), error));
    FM_TRY(fm_sql_run(db, FM_SQL("forget_metrics", run), error));
    FM_TRY(fm_sql_run(db, FM_SQL("forget_rejections", run), error));
    FM_TRY(fm_sql_run(db, FM_SQL("forget_state", run), error));

    size_t found;
    FM_TRY(fm_sql_integers(&found, 1, db, FM_SQL("reopen_run", run, FM_TEXT(text.data)), error));
    if (found == 0)
        return FM_REFUSE(error, "run %zu has just been removed from %s", recorder->run, db->path);
    return fm_transaction_commit(&transaction, error);
}

void fm_recorder_destroy(fm_recorder *recorder)
{
    if (recorder)
        fm_claim_cleanup(&recorder->claim);
    fm_free(recorder);
}

size_t fm_recorder_run(const fm_recorder *recorder)
{
    return recorder->run;
}

fm_status fm_recorder_describe(fm_recorder *recorder, const json_t *data, const char *init_sha256,
                               fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, data);
    FM_TRY(fm_buffer_check(&text, error));

    FM_LOCK(&recorder->db->mutex);
    return fm_sql_run(
        recorder->db,
        FM_SQL("describe_run", FM_INTEGER(recorder->run), FM_TEXT(text.data), FM_TEXT(init_sha256)),
        error);
}

static fm_status add_metric(fm_recorder *recorder, size_t round, const fm_metric *metric,
                            fm_error *error)
{
    const fm_score *score = &metric->score;
    const fm_sql add =
        FM_SQL("add_metric", FM_INTEGER(recorder->run), FM_INTEGER(round), FM_INTEGER(metric->node),
               FM_TEXT(fm_role_name(score->model)), FM_TEXT(fm_split_name(score->split)),
               FM_REAL(score->loss), FM_REAL(score->accuracy), FM_INTEGER(score->samples),
               FM_REAL(metric->rate), FM_REAL(fm_score_rmse(*score)), FM_REAL(score->auc),
               FM_REAL(score->ndcg), FM_REAL(score->weight));
    return fm_sql_run(recorder->db, add, error);
}

static fm_status add_rejection(fm_recorder *recorder, size_t round, const fm_rejection *rejection,
                               fm_error *error)
{
    const fm_sql add =
        FM_SQL("add_rejection", FM_INTEGER(recorder->run), FM_INTEGER(round),
               FM_INTEGER(rejection->node), FM_TEXT(rejection->tensor), FM_TEXT(rejection->reason));
    return fm_sql_run(recorder->db, add, error);
}

static fm_status spend(fm_recorder *recorder, double epsilon, fm_error *error)
{
    return fm_sql_run(recorder->db, FM_SQL("spend", FM_INTEGER(recorder->run), FM_REAL(epsilon)),
                      error);
}

fm_status fm_recorder_spend(fm_recorder *recorder, double epsilon, fm_error *error)
{
    FM_LOCK(&recorder->db->mutex);
    return spend(recorder, epsilon, error);
}

fm_status fm_recorder_add_round(fm_recorder *recorder, const fm_round_report *report,
                                fm_error *error)
{
    FM_LOCK(&recorder->db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, recorder->db, FM_WRITING, error));

    const fm_sql add = FM_SQL(
        "add_round", FM_INTEGER(recorder->run), FM_INTEGER(report->round), FM_REAL(report->rate),
        FM_INTEGER(report->participants), FM_REAL(report->seconds), FM_INTEGER(report->bytes_up),
        FM_INTEGER(report->bytes_down), FM_REAL(report->virtual_seconds), FM_REAL(report->epsilon),
        FM_INTEGER(report->bytes_peer), FM_REAL(report->staleness), FM_REAL(report->distance),
        FM_INTEGER(report->global_step), FM_INTEGER(report->bytes_shards),
        FM_INTEGER(report->best_round), FM_INTEGER(report->is_out_of_patience));
    FM_TRY(fm_sql_run(recorder->db, add, error));
    if (report->epsilon > 0)
        FM_TRY(spend(recorder, report->epsilon, error));

    for (size_t i = 0; i < report->metric_count; i++)
        FM_TRY(add_metric(recorder, report->round, &report->metrics[i], error));
    for (size_t i = 0; i < report->rejection_count; i++)
        FM_TRY(add_rejection(recorder, report->round, &report->rejections[i], error));

    const fm_sql pool = FM_SQL("pool_round", FM_INTEGER(recorder->run), FM_INTEGER(report->round));
    FM_TRY(fm_sql_run(recorder->db, pool, error));
    return fm_transaction_commit(&transaction, error);
}

static fm_state_key pending_key(const fm_recorder *recorder, size_t node)
{
    return (fm_state_key){recorder->run, node, recorder->checkpoint + 1};
}

fm_status fm_recorder_save(fm_recorder *recorder, const fm_node_state *states, size_t count,
                           fm_error *error)
{
    FM_LOCK(&recorder->db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, recorder->db, FM_WRITING, error));

    for (size_t i = 0; i < count; i++)
        FM_TRY(fm_state_table_write(recorder->db, pending_key(recorder, states[i].node),
                                    states[i].state, error));
    FM_TRY(fm_transaction_commit(&transaction, error));

    for (size_t i = 0; i < count; i++)
        fm_state_mark_saved(states[i].state);
    return FM_OK;
}

fm_status fm_recorder_load(fm_recorder *recorder, fm_state *state, size_t node, fm_error *error)
{
    FM_LOCK(&recorder->db->mutex);
    return fm_state_table_read(state, recorder->db, pending_key(recorder, node), error);
}

static fm_status append_node(void *nodes, sqlite3_stmt *row, fm_error *error)
{
    const size_t node = (size_t)sqlite3_column_int64(row, 0);
    fm_buffer_append(nodes, &node, sizeof node);
    return fm_buffer_check(nodes, error);
}

fm_status fm_recorder_list_saved(fm_buffer *nodes, fm_recorder *recorder, fm_error *error)
{
    FM_LOCK(&recorder->db->mutex);
    return fm_sql_each(recorder->db, FM_SQL("saved_nodes", FM_INTEGER(recorder->run)), append_node,
                       nodes, error);
}

/* Commits a checkpoint, and with it `also`, if that has a name. */
static fm_status commit_checkpoint(fm_recorder *recorder, size_t round, fm_sql also,
                                   fm_error *error)
{
    fm_db *db = recorder->db;
    FM_LOCK(&db->mutex);
    const fm_value run = FM_INTEGER(recorder->run);
    const fm_value number = FM_INTEGER(recorder->checkpoint + 1);

    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING_DURABLY, error));
    FM_TRY(fm_sql_run(db, FM_SQL("drop_old_state", run, number), error));
    FM_TRY(fm_sql_run(db, FM_SQL("set_checkpoint", run, number, FM_INTEGER(round)), error));
    if (also.name)
        FM_TRY(fm_sql_run(db, also, error));
    FM_TRY(fm_transaction_commit(&transaction, error));

    recorder->checkpoint++;
    return FM_OK;
}

fm_status fm_recorder_checkpoint(fm_recorder *recorder, size_t round, fm_error *error)
{
    return commit_checkpoint(recorder, round, (fm_sql){0}, error);
}

fm_status fm_recorder_diverge(fm_recorder *recorder, size_t round, fm_error *error)
{
    return commit_checkpoint(recorder, round, FM_SQL("mark_diverged", FM_INTEGER(recorder->run)),
                             error);
}

fm_status fm_recorder_finish(fm_recorder *recorder, size_t round, const char *model_sha256,
                             fm_error *error)
{
    const fm_sql end = FM_SQL("end_run", FM_INTEGER(recorder->run), FM_TEXT("finished"),
                              FM_TEXT(NULL), FM_TEXT(model_sha256));
    return commit_checkpoint(recorder, round, end, error);
}

static fm_status record_abandonment(fm_recorder *recorder, fm_status status, const fm_error *cause,
                                    fm_error *error)
{
    const bool failed = status != FM_STOPPED;
    const fm_value run = FM_INTEGER(recorder->run);
    const fm_sql end = FM_SQL("end_run", run, FM_TEXT(failed ? "failed" : "interrupted"),
                              FM_TEXT(failed ? cause->message : NULL), FM_TEXT(NULL));

    FM_LOCK(&recorder->db->mutex);
    FM_TRY(fm_sql_run(recorder->db, end, error));
    return fm_sql_run(recorder->db, FM_SQL("forget_state", run), error);
}

void fm_recorder_abandon(fm_recorder *recorder, fm_status status, const fm_error *cause)
{
    fm_error unrecorded;
    (void)record_abandonment(recorder, status, cause, &unrecorded);
}
