#include "records/report.h"

#include "base/score.h"
#include "base/text.h"
#include "records/shares.h"
#include "records/sql.h"

#include <stdlib.h>

/* About what a figure can show. */
enum {
    MOST_ROUNDS = 256,
    MOST_SPREAD_POINTS = 100,
    MOST_MAP_NODES = 100,
    MOST_MAP_CELLS = 3000,
};

static fm_status put(json_t *object, const char *key, json_t *value, fm_error *error)
{
    return json_object_set(object, key, value) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

/* A new reference. Six digits are more than a figure shows, and a third of a double's. */
static json_t *shortened(json_t *value)
{
    if (!json_is_real(value))
        return json_incref(value);
    return fm_json_number(strtod(fm_phrase_of("%.6g", json_real_value(value)).text, NULL));
}

/* A table is an object of arrays, so that no name is repeated. An array may end early. */
static fm_status set_cell(json_t *table, const char *name, size_t row, json_t *value,
                          fm_error *error)
{
    if (json_is_null(value))
        return FM_OK;

    bool failed = !json_object_get(table, name) && json_object_set_new(table, name, json_array());
    json_t *column = json_object_get(table, name);
    while (!failed && json_array_size(column) < row)
        failed = json_array_append_new(column, json_null()) != 0;
    failed = failed || json_array_append_new(column, shortened(value)) != 0;
    return failed ? FM_FAIL(error, "out of memory") : FM_OK;
}

/* Gives `run` the statement's rows, as the table `name`. */
static fm_status read_table(json_t *run, const char *name, fm_db *db, fm_sql sql, fm_error *error)
{
    FM_OWNED(json_t) *rows = NULL;
    FM_TRY(fm_sql_rows(&rows, db, sql, error));

    FM_OWNED(json_t) *table = json_object();
    for (size_t row = 0; row < json_array_size(rows); row++) {
        const char *column;
        json_t *value;
        json_object_foreach(json_array_get(rows, row), column, value)
        {
            FM_TRY(set_cell(table, column, row, value, error));
        }
    }
    return put(run, name, table, error);
}

/* Adds columns such as "own_holdout_accuracy" to that row of the table of rounds. */
static fm_status read_scores(json_t *rounds, size_t row, fm_db *db, size_t number, fm_error *error)
{
    const json_t *round = json_array_get(json_object_get(rounds, "round"), row);
    const fm_sql sql =
        FM_SQL("report_scores", FM_INTEGER(number), FM_INTEGER((size_t)json_integer_value(round)));
    FM_OWNED(json_t) *scores = NULL;
    FM_TRY(fm_sql_rows(&scores, db, sql, error));

    for (size_t i = 0; i < json_array_size(scores); i++) {
        const json_t *score = json_array_get(scores, i);
        for (const char *const *measure = fm_criterion_names; *measure; measure++) {
            const fm_phrase name =
                fm_phrase_of("%.20s_%s", fm_json_string(score, "curve"), *measure);
            FM_TRY(set_cell(rounds, name.text, row, json_object_get(score, *measure), error));
        }
    }
    return FM_OK;
}

static size_t count_rows(const json_t *run, const char *table, const char *column)
{
    return json_array_size(json_object_get(json_object_get(run, table), column));
}

static fm_status read_partition(json_t *run, fm_db *db, size_t number, fm_error *error)
{
    const fm_value id = FM_INTEGER(number);
    FM_TRY(read_table(run, "classes", db,
                      FM_SQL("report_classes", id, FM_INTEGER(FM_MOST_SHARE_CLASSES)), error));

    const bool joined = fm_json_count(json_object_get(run, "facts"), "joined") > 0;
    const size_t classes = fm_max(count_rows(run, "classes", "name"), 1);
    const fm_value nodes = FM_INTEGER(fm_min(MOST_MAP_NODES, MOST_MAP_CELLS / classes));
    const char *statement = joined ? "report_registry" : "report_shares";
    FM_TRY(read_table(run, "shares", db, FM_SQL(statement, id, nodes), error));

    FM_OWNED(json_t) *limit = json_integer((json_int_t)nodes.integer);
    return put(json_object_get(run, "shares"), "limit", limit, error);
}

static fm_status read_tables(json_t *run, fm_db *db, size_t number, fm_error *error)
{
    const fm_value id = FM_INTEGER(number);
    FM_TRY(
        read_table(run, "rounds", db, FM_SQL("report_rounds", id, FM_INTEGER(MOST_ROUNDS)), error));
    for (size_t row = 0; row < count_rows(run, "rounds", "round"); row++)
        FM_TRY(read_scores(json_object_get(run, "rounds"), row, db, number, error));

    FM_TRY(read_table(run, "spread", db,
                      FM_SQL("report_spread", id, FM_INTEGER(MOST_SPREAD_POINTS)), error));
    return read_partition(run, db, number, error);
}

static json_t *find_unchanged(const json_t *earlier, const json_t *facts)
{
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        json_t *run = json_array_get(earlier, i);
        if (json_equal(json_object_get(run, "facts"), facts))
            return run;
    }
    return NULL;
}

static fm_status append_run(json_t *report, fm_db *db, size_t number, const json_t *earlier,
                            fm_error *error)
{
    /* In one transaction, since the run may end another round meanwhile. */
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_READING, error));

    FM_OWNED(json_t) *found = NULL;
    FM_TRY(fm_sql_rows(&found, db, FM_SQL("report_facts", FM_INTEGER(number)), error));
    json_t *facts = json_array_get(found, 0);
    if (!facts)
        return FM_OK;

    FM_OWNED(json_t) *run = json_incref(find_unchanged(earlier, facts));
    if (!run) {
        run = json_object();
        FM_TRY(put(run, "facts", facts, error));
        FM_TRY(read_tables(run, db, number, error));
    }
    return json_array_append(report, run) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_report_read(json_t **out, fm_db *db, const size_t *runs, size_t count,
                         const json_t *earlier, fm_error *error)
{
    FM_OWNED(json_t) *report = json_array();
    if (!report)
        return FM_FAIL(error, "out of memory");

    for (size_t i = 0; i < count; i++)
        FM_TRY(append_run(report, db, runs[i], earlier, error));
    *out = FM_MOVE(report);
    return FM_OK;
}

fm_status fm_report_stamp(size_t *stamp, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    return fm_sql_integers(stamp, 1, db, FM_SQL_BARE("report_stamp"), error);
}
