#include "records/sql.h"

#include "base/text.h"

#include <string.h>

extern const char fm_embedded_statements[];
extern const char fm_embedded_report[];

fm_status fm_sql_check(fm_db *db, int code, fm_error *error)
{
    const int cause = db->connection ? sqlite3_system_errno(db->connection) : 0;

    switch (code & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return FM_OK;
    case SQLITE_NOTADB:
        return FM_REFUSE(error, "%s is not a fedmeme database; name another file with --db",
                         db->path);
    case SQLITE_CORRUPT:
        return FM_REFUSE(error,
                         "%s is damaged or cut off; restore it, or name another file with --db",
                         db->path);
    case SQLITE_READONLY:
        return FM_REFUSE(error, "%s or its folder is read-only; name another file with --db",
                         db->path);
    case SQLITE_FULL:
        return FM_FAIL(error, "cannot write %s: the disk is full; free some space", db->path);
    case SQLITE_BUSY:
        return FM_FAIL(error, "%s stays locked by another program; end its transaction", db->path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return FM_FAIL(error, "cannot use %s: %s", db->path,
                       cause ? strerror(cause) : "a read or write failed; is the disk full?");
    default:
        return FM_FAIL(error, "%s: %s", db->path, sqlite3_errmsg(db->connection));
    }
}

fm_status fm_sql_script(fm_db *db, const char *script, fm_error *error)
{
    return fm_sql_check(db, sqlite3_exec(db->connection, script, NULL, NULL, NULL), error);
}

static fm_status prepare(sqlite3_stmt **statement, fm_db *db, const char *name, fm_error *error)
{
    for (size_t i = 0; i < db->prepared_count; i++) {
        if (strcmp(db->prepared[i].name, name) == 0) {
            *statement = db->prepared[i].statement;
            return FM_OK;
        }
    }

    const char *text = strstr(fm_embedded_statements, fm_phrase_of("-- name: %s\n", name).text);
    if (!text)
        text = strstr(fm_embedded_report, fm_phrase_of("-- name: %s\n", name).text);
    FM_ASSERT(text && db->prepared_count < FM_MOST_STATEMENTS);
    FM_TRY(fm_sql_check(db, sqlite3_prepare_v2(db->connection, text, -1, statement, NULL), error));

    db->prepared[db->prepared_count++] = (struct fm_prepared){name, *statement};
    return FM_OK;
}

static int bind(sqlite3_stmt *statement, int place, fm_value value)
{
    switch (value.type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, (sqlite3_int64)value.integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value.real);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, place, value.blob.data, value.blob.size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_text(statement, place, value.text, -1, SQLITE_STATIC);
    }
}

/* A statement stays prepared; what is owned is its turn to run. */
typedef sqlite3_stmt running;
FM_DEFINE_CLEANUP(running, sqlite3_reset)

fm_status fm_sql_each(fm_db *db, fm_sql sql, fm_row_reader *read_row, void *context,
                      fm_error *error)
{
    FM_OWNED(running) *statement = NULL;
    FM_TRY(prepare(&statement, db, sql.name, error));

    int bound = 0;
    for (; sql.values[bound].type != 0; bound++)
        FM_TRY(fm_sql_check(db, bind(statement, bound + 1, sql.values[bound]), error));
    FM_ASSERT(bound == sqlite3_bind_parameter_count(statement));

    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (read_row)
            FM_TRY(read_row(context, statement, error));
    return fm_sql_check(db, code, error);
}

fm_status fm_sql_run(fm_db *db, fm_sql sql, fm_error *error)
{
    return fm_sql_each(db, sql, NULL, NULL, error);
}

typedef struct integer_row {
    size_t *integers;
    size_t count; /* 0 once the first row is read */
} integer_row;

static fm_status read_integers(void *context, sqlite3_stmt *row, fm_error *error)
{
    (void)error;
    integer_row *wanted = context;
    for (size_t i = 0; i < wanted->count; i++)
        wanted->integers[i] = (size_t)sqlite3_column_int64(row, (int)i);
    wanted->count = 0;
    return FM_OK;
}

fm_status fm_sql_integers(size_t *integers, size_t count, fm_db *db, fm_sql sql, fm_error *error)
{
    memset(integers, 0, count * sizeof *integers);
    return fm_sql_each(db, sql, read_integers, &(integer_row){integers, count}, error);
}

static json_t *value_of(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT:
        return fm_json_number(sqlite3_column_double(row, column));
    case SQLITE_TEXT:
        return fm_json_text((const char *)sqlite3_column_text(row, column));
    default:
        return json_null();
    }
}

static fm_status read_object(void *rows, sqlite3_stmt *row, fm_error *error)
{
    FM_OWNED(json_t) *object = json_object();
    for (int column = 0; column < sqlite3_column_count(row); column++)
        if (json_object_set_new(object, sqlite3_column_name(row, column), value_of(row, column)) !=
            0)
            return FM_FAIL(error, "out of memory");
    return json_array_append(rows, object) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_sql_rows(json_t **out, fm_db *db, fm_sql sql, fm_error *error)
{
    FM_OWNED(json_t) *rows = json_array();
    if (!rows)
        return FM_FAIL(error, "out of memory");

    FM_TRY(fm_sql_each(db, sql, read_object, rows, error));
    *out = FM_MOVE(rows);
    return FM_OK;
}

fm_status fm_transaction_begin(fm_transaction *transaction, fm_db *db, fm_transaction_kind kind,
                               fm_error *error)
{
    /* Preparing takes memory, and a lack of that may be the reason to roll back. */
    sqlite3_stmt *rollback;
    FM_TRY(prepare(&rollback, db, "rollback", error));

    *transaction = (fm_transaction){db, rollback, .durable = kind == FM_WRITING_DURABLY};
    if (transaction->durable)
        FM_TRY(fm_sql_script(db, "PRAGMA synchronous = FULL", error));
    return fm_sql_run(db, FM_SQL_BARE(kind == FM_READING ? "begin_reading" : "begin"), error);
}

fm_status fm_transaction_commit(fm_transaction *transaction, fm_error *error)
{
    return fm_sql_run(transaction->db, FM_SQL_BARE("commit"), error);
}

/* Whatever goes wrong in here, the caller has a better error to tell, or has committed already. */
void fm_transaction_cleanup(fm_transaction *transaction)
{
    if (!transaction->db)
        return;

    sqlite3 *connection = transaction->db->connection;
    if (!sqlite3_get_autocommit(connection)) {
        sqlite3_step(transaction->rollback);
        sqlite3_reset(transaction->rollback);
    }
    if (transaction->durable)
        sqlite3_exec(connection, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
}
