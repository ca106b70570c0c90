#include "records/queries.h"

#include "base/build.h"
#include "records/standings.h"
#include "records/state_table.h"

fm_status fm_query_spare_bytes(size_t *bytes, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(bytes, 1, db, FM_SQL_BARE("spare_bytes"), error);
}

static fm_status parse_member(json_t *object, const char *key, fm_error *error)
{
    json_t *parsed;
    FM_TRY(fm_json_parse_text(&parsed, fm_json_string(object, key), error));

    const bool is_object = json_is_object(parsed);
    if (json_object_set_new(object, key, parsed) != 0)
        return FM_FAIL(error, "out of memory");
    return is_object ? FM_OK : FM_REFUSE(error, "its %s is not a JSON object", key);
}

static fm_status parse_tags(json_t *run, fm_error *error)
{
    json_t *tags;
    FM_TRY(fm_json_parse_text(&tags, fm_json_string(run, "tags"), error));
    return json_object_set_new(run, "tags", tags) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status read_tagged(json_t **out, fm_db *db, fm_sql sql, fm_error *error)
{
    FM_OWNED(json_t) *runs = NULL;
    FM_TRY(fm_sql_rows(&runs, db, sql, error));
    for (size_t i = 0; i < json_array_size(runs); i++)
        FM_TRY(parse_tags(json_array_get(runs, i), error));

    *out = FM_MOVE(runs);
    return FM_OK;
}

fm_status fm_query_catalog(json_t **out, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return read_tagged(out, db, FM_SQL_BARE("catalog"), error);
}

fm_status fm_query_runs(json_t **out, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return read_tagged(out, db, FM_SQL_BARE("list_runs"), error);
}

fm_status fm_query_node_names(json_t **out, fm_db *db, size_t run, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_rows(out, db, FM_SQL("node_names", FM_INTEGER(run)), error);
}

static fm_status add_names(json_t *nodes, fm_db *db, size_t run, fm_error *error)
{
    FM_OWNED(json_t) *names = NULL;
    FM_TRY(fm_sql_rows(&names, db, FM_SQL("node_names", FM_INTEGER(run)), error));

    /* Both are in rising order. */
    for (size_t i = 0, next = 0; i < json_array_size(names); i++) {
        json_t *named = json_array_get(names, i);
        const size_t node = fm_json_count(named, "node");
        while (next < json_array_size(nodes) &&
               fm_json_count(json_array_get(nodes, next), "node") < node)
            next++;

        json_t *row = json_array_get(nodes, next);
        if (fm_json_count(row, "node") == node && json_object_update(row, named) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static fm_status add_details(json_t *record, const fm_standings *standings, fm_db *db, size_t run,
                             fm_error *error)
{
    FM_OWNED(json_t) *rounds = NULL;
    FM_OWNED(json_t) *nodes = NULL;
    FM_TRY(fm_sql_rows(&rounds, db, FM_SQL("run_rounds", FM_INTEGER(run)), error));
    FM_TRY(fm_standings_list(&nodes, standings, error));
    FM_TRY(add_names(nodes, db, run, error));

    if (json_object_set(record, "by_round", rounds) != 0 ||
        json_object_set(record, "by_node", nodes) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status read_run(json_t **out, fm_db *db, size_t run, bool in_full, fm_error *error)
{
    /* In one transaction, since the run may record another round meanwhile. */
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_READING, error));

    FM_OWNED(json_t) *runs = NULL;
    FM_TRY(read_tagged(&runs, db, FM_SQL("one_run", FM_INTEGER(run)), error));
    json_t *found = json_array_get(runs, 0);
    if (!found)
        return FM_REFUSE(error, "there is no run %zu in %s; `fedmeme runs list` shows them", run,
                         db->path);
    FM_TRY_IN(parse_member(found, "config", error), error, "run %zu in %s", run, db->path);
    FM_TRY_IN(parse_member(found, "data", error), error, "run %zu in %s", run, db->path);

    FM_OWNED(fm_standings) standings = {.criterion = fm_query_criterion(found)};
    FM_TRY(fm_standings_read(&standings, db, run, error));
    FM_TRY(fm_standings_summarize(found, &standings, error));
    if (in_full)
        FM_TRY(add_details(found, &standings, db, run, error));

    *out = json_incref(found);
    return FM_OK;
}

fm_status fm_query_run(json_t **out, fm_db *db, size_t run, fm_error *error)
{
    return read_run(out, db, run, false, error);
}

fm_status fm_query_run_in_full(json_t **out, fm_db *db, size_t run, fm_error *error)
{
    return read_run(out, db, run, true, error);
}

fm_criterion fm_query_criterion(const json_t *run)
{
    return fm_criterion_named(fm_json_string(run, "metric"));
}

fm_status fm_query_cost(json_t **out, fm_db *db, size_t run, fm_target target, fm_error *error)
{
    const fm_sql cost =
        FM_SQL("run_cost", FM_INTEGER(run), FM_INTEGER(target.local), FM_REAL(target.score));
    FM_LOCK(&db->mutex);
    FM_OWNED(json_t) *rows = NULL;
    FM_TRY(fm_sql_rows(&rows, db, cost, error));
    *out = json_incref(json_array_get(rows, 0));
    return FM_OK;
}

fm_status fm_query_twin_runs(json_t **out, fm_db *db, fm_run_identity identity, fm_error *error)
{
    const fm_sql twins =
        FM_SQL("twin_runs", FM_TEXT(identity.config), FM_TEXT(identity.data.hex),
               FM_TEXT(identity.init.hex), FM_TEXT(identity.plugin.hex), FM_TEXT(fm_build));
    FM_LOCK(&db->mutex);
    return fm_sql_rows(out, db, twins, error);
}

fm_status fm_query_unfinished_runs(json_t **out, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_rows(out, db, FM_SQL_BARE("unfinished_runs"), error);
}

fm_status fm_query_peer_runs(json_t **out, fm_db *db, size_t node, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_rows(out, db, FM_SQL("peer_runs", FM_INTEGER(node)), error);
}

fm_status fm_query_last_run(size_t *run, fm_db *db, const char *mode, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(run, 1, db, FM_SQL("last_run", FM_TEXT(mode)), error);
}

fm_status fm_query_run_with_uuid(size_t *run, fm_db *db, const char *uuid, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(run, 1, db, FM_SQL("run_with_uuid", FM_TEXT(uuid)), error);
}

fm_status fm_query_namesake(size_t *run, fm_db *db, const char *name, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(run, 1, db, FM_SQL("namesake", FM_TEXT(name)), error);
}

fm_status fm_query_unfinished_namesake(size_t *run, fm_db *db, const char *name, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(run, 1, db, FM_SQL("unfinished_namesake", FM_TEXT(name)), error);
}

fm_status fm_query_registry(json_t **out, fm_db *db, size_t run, const char *role, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_rows(out, db, FM_SQL("run_registry", FM_INTEGER(run), FM_TEXT(role)), error);
}

fm_status fm_query_check_state(fm_db *db, size_t run, fm_error *error)
{
    size_t version;
    FM_LOCK(&db->mutex);
    FM_TRY(fm_sql_integers(&version, 1, db, FM_SQL("state_version", FM_INTEGER(run)), error));
    if (version > FM_STATE_VERSION)
        return FM_REFUSE(error,
                         "the checkpoint of run %zu in %s is of version %zu, and this fedmeme "
                         "reads version %d; upgrade it",
                         run, db->path, version, FM_STATE_VERSION);
    return FM_OK;
}

fm_status fm_query_snapshot(fm_snapshot *snapshot, fm_db *db, size_t run, size_t node,
                            fm_error *error)
{
    /* In one transaction, since the run may commit another checkpoint meanwhile. */
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_READING, error));

    size_t last[2];
    FM_TRY(fm_sql_integers(last, FM_COUNT(last), db, FM_SQL("last_checkpoint", FM_INTEGER(run)),
                           error));
    snapshot->round = last[1];

    const fm_sql best =
        node == 0
            ? FM_SQL("best_global_round", FM_INTEGER(run), FM_INTEGER(snapshot->round))
            : FM_SQL("best_round", FM_INTEGER(run), FM_INTEGER(node), FM_INTEGER(snapshot->round));
    FM_TRY(fm_sql_integers(&snapshot->best_round, 1, db, best, error));
    return fm_state_table_read(&snapshot->state, db, (fm_state_key){run, node, last[0]}, error);
}

void fm_snapshot_cleanup(fm_snapshot *snapshot)
{
    fm_state_cleanup(&snapshot->state);
}
