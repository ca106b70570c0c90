#include "tests/support/records.h"

#include "base/file.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

FM_DEFINE_CLEANUP(sqlite3, sqlite3_close)

static int add_row(void *rows, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++) {
        const char *joint = i > 0 ? "|" : ((fm_buffer *)rows)->size > 0 ? " " : "";
        fm_buffer_print(rows, "%s%s", joint, values[i] ? values[i] : "NULL");
    }
    return 0;
}

const char *query_in(const char *database, const char *sql)
{
    static fm_buffer rows;
    FM_OWNED(sqlite3) *db = NULL;
    require(sqlite3_open(database, &db) == SQLITE_OK);
    sqlite3_busy_timeout(db, 30000);

    fm_buffer_clear(&rows);
    if (sqlite3_exec(db, sql, add_row, &rows, NULL) != SQLITE_OK)
        check_fail(__FILE__, __LINE__, "%s: %s", sql, sqlite3_errmsg(db));
    return fm_buffer_text(&rows);
}

static __attribute__((format(printf, 1, 0))) const char *run_query(const char *format,
                                                                   va_list arguments)
{
    char sql[2048];
    require(vsnprintf(sql, sizeof sql, format, arguments) < (int)sizeof sql);
    return query_in("runs.db", sql);
}

const char *query(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *rows = run_query(format, arguments);
    va_end(arguments);
    return rows;
}

double query_number(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *rows = run_query(format, arguments);
    va_end(arguments);

    char *end;
    const double number = strtod(rows, &end);
    if (end == rows || *end)
        check_fail(__FILE__, __LINE__, "%s: \"%s\" is not one number", format, rows);
    return number;
}

void assert_same_runs(size_t run, size_t other)
{
    static const char *const selections[] = {
        "status, config, model_sha256, global_accuracy, local_accuracy FROM runs WHERE id",
        "round, train_loss, local_accuracy, meme_accuracy, local_rmse FROM curves WHERE run_id",
        "round, lr, participants, bytes_up, bytes_down, virtual_seconds FROM rounds WHERE run_id",
        "round, bytes_shards, global_step FROM rounds WHERE run_id",
        "round, epsilon, bytes_peer, distance FROM rounds WHERE run_id",
        "round, node, model, split, loss, accuracy, samples, lr FROM metrics WHERE run_id",
        "round, node, tensor, reason FROM rejections WHERE run_id",
        "node, part, start, data FROM state WHERE run_id",
    };
    require(query_number("SELECT count(*) FROM metrics WHERE run_id = %zu", run) > 0);

    for (size_t i = 0; i < FM_COUNT(selections); i++) {
        for (int swap = 0; swap < 2; swap++) {
            const char *extra =
                query("SELECT %s = %zu EXCEPT SELECT %s = %zu LIMIT 1", selections[i],
                      swap ? other : run, selections[i], swap ? run : other);
            if (*extra)
                check_fail(__FILE__, __LINE__, "runs %zu and %zu differ in %s: %s", run, other,
                           selections[i], extra);
        }
    }
}

void assert_file_holds(const char *path, fm_bytes wanted)
{
    FM_OWNED(fm_buffer) found = {0};
    assert_ok(fm_file_read(&found, path, 1 << 30, &check_error));
    assert_int_equal(found.size, wanted.size);
    assert_memory_equal(found.data, wanted.data, wanted.size);
}

fm_status export_model(const char *database, fm_export_request request, const char *path)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_export) model = {0};
    assert_ok(fm_db_create(&db, database, FM_DB_READING, &check_error));
    FM_TRY(fm_export_open(&model, db, request, &check_error));
    return fm_export_write(&model, db, path, &check_error);
}

fm_status add_run(fm_recorder **out, fm_db *db, fm_error *error)
{
    FM_OWNED(json_t) *empty = json_object();
    const fm_run_facts facts = {"made-up",
                                "fml",
                                1,
                                empty,
                                "build",
                                "naive",
                                empty,
                                "",
                                "",
                                .mode = FM_SIMULATED,
                                .criterion = FM_BY_ACCURACY};
    return fm_recorder_create(out, db, &facts, error);
}
