#include "records/inquiry.h"

#include "base/text.h"
#include "records/sql.h"

#include <strings.h>

enum {
    STEPS_BETWEEN_LOOKS = 1000, /* of SQLite's machine, between looks at `stop` */
};

struct fm_inquiry {
    fm_db *db;
    sqlite3_stmt *statement;
    const atomic_int *stop;
    bool denied;
};

/* Pragmas whose argument says what to look at. */
static const char *const describing[] = {
    "table_info",  "table_xinfo",      "table_list",        "index_list",      "index_info",
    "index_xinfo", "foreign_key_list", "foreign_key_check", "integrity_check", "quick_check",
    NULL,
};

/* Those that only tell something, as long as they have no argument. */
static const char *const telling[] = {
    "application_id", "auto_vacuum",    "collation_list", "compile_options",
    "database_list",  "encoding",       "freelist_count", "function_list",
    "journal_mode",   "module_list",    "page_count",     "page_size",
    "query_only",     "schema_version", "user_version",   NULL,
};

/* Functions that bring code into the process. */
static const char *const barred[] = {"load_extension", "fts3_tokenizer", NULL};

static bool only_reads(int action, const char *first, const char *second)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return true;
    case SQLITE_FUNCTION:
        return !fm_text_is_among(second, barred, strcasecmp);
    case SQLITE_PRAGMA:
        return fm_text_is_among(first, describing, strcasecmp) ||
               (!second && fm_text_is_among(first, telling, strcasecmp));
    case SQLITE_UPDATE:
        /* SQLite asks this when it first meets json_each or its kin, and then writes nothing. */
        return strcasecmp(first, "sqlite_master") == 0;
    default:
        return false;
    }
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)database;
    (void)view;
    if (only_reads(action, first, second))
        return SQLITE_OK;

    ((fm_inquiry *)context)->denied = true;
    return SQLITE_DENY;
}

static int should_stop(void *context)
{
    return *((const fm_inquiry *)context)->stop != 0;
}

static fm_status lock_down(fm_inquiry *inquiry, fm_error *error)
{
    fm_db *db = inquiry->db;
    FM_TRY(fm_sql_script(db, "PRAGMA query_only = ON", error));
    FM_TRY(fm_sql_check(db, sqlite3_db_config(db->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL),
                        error));
    sqlite3_limit(db->connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(db->connection, STEPS_BETWEEN_LOOKS, should_stop, inquiry);
    return fm_sql_check(db, sqlite3_set_authorizer(db->connection, authorize, inquiry), error);
}

static fm_status refuse_change(fm_error *error)
{
    return FM_REFUSE(error, "this SQL would do more than read the records; to change them, use "
                            "`fedmeme runs rm` or `fedmeme runs annotate`");
}

/* Tells a fault of the statement from one of the database. */
static fm_status check(const fm_inquiry *inquiry, int code, fm_error *error)
{
    if (code == SQLITE_INTERRUPT)
        return FM_STOP(error);
    if (inquiry->denied)
        return refuse_change(error);
    if (code == SQLITE_ERROR || code == SQLITE_TOOBIG || code == SQLITE_MISMATCH)
        return FM_REFUSE(error, "SQL: %s", sqlite3_errmsg(inquiry->db->connection));
    return fm_sql_check(inquiry->db, code, error);
}

/* Whether `sql` holds anything but spaces, comments and semicolons. */
static bool has_statement(sqlite3 *connection, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    const bool found =
        sqlite3_prepare_v2(connection, sql, -1, &statement, NULL) != SQLITE_OK || statement;
    sqlite3_finalize(statement);
    return found;
}

static fm_status compile(fm_inquiry *inquiry, const char *sql, fm_error *error)
{
    sqlite3 *connection = inquiry->db->connection;
    const char *rest;
    FM_TRY(
        check(inquiry, sqlite3_prepare_v2(connection, sql, -1, &inquiry->statement, &rest), error));

    if (!inquiry->statement)
        return FM_REFUSE(error, "the SQL is empty; try \"SELECT * FROM runs\"");
    if (has_statement(connection, rest))
        return FM_REFUSE(error, "there is more after the first statement; give one at a time");
    if (!sqlite3_stmt_readonly(inquiry->statement) || fm_inquiry_columns(inquiry) == 0)
        return refuse_change(error);
    if (sqlite3_bind_parameter_count(inquiry->statement) > 0)
        return FM_REFUSE(error, "the SQL has a parameter; write its value in its place");
    return FM_OK;
}

fm_status fm_inquiry_create(fm_inquiry **out, const char *database, const char *sql,
                            const atomic_int *stop, fm_error *error)
{
    FM_OWNED(fm_inquiry) *inquiry = NULL;
    FM_TRY(FM_NEW(inquiry, 1, error));
    inquiry->stop = stop;

    FM_TRY(fm_db_create(&inquiry->db, database, FM_DB_READING, error));
    FM_TRY(lock_down(inquiry, error));
    FM_TRY(compile(inquiry, sql, error));

    *out = FM_MOVE(inquiry);
    return FM_OK;
}

void fm_inquiry_destroy(fm_inquiry *inquiry)
{
    if (!inquiry)
        return;

    sqlite3_finalize(inquiry->statement);
    fm_db_destroy(inquiry->db);
    fm_free(inquiry);
}

size_t fm_inquiry_columns(const fm_inquiry *inquiry)
{
    return (size_t)sqlite3_column_count(inquiry->statement);
}

const char *fm_inquiry_title(const fm_inquiry *inquiry, size_t column)
{
    const char *title = sqlite3_column_name(inquiry->statement, (int)column);
    return title ? title : "";
}

fm_status fm_inquiry_step(bool *has_row, fm_inquiry *inquiry, fm_error *error)
{
    const int code = should_stop(inquiry) ? SQLITE_INTERRUPT : sqlite3_step(inquiry->statement);
    *has_row = code == SQLITE_ROW;
    return check(inquiry, code, error);
}

static fm_datum bytes_of(sqlite3_stmt *row, int column, bool text)
{
    const void *data = text ? sqlite3_column_text(row, column) : sqlite3_column_blob(row, column);
    const size_t size = data ? (size_t)sqlite3_column_bytes(row, column) : 0;
    return (fm_datum){text ? FM_DATUM_TEXT : FM_DATUM_BLOB, .bytes = {data ? data : "", size}};
}

fm_datum fm_inquiry_datum(const fm_inquiry *inquiry, size_t column)
{
    sqlite3_stmt *row = inquiry->statement;
    const int type = sqlite3_column_type(row, (int)column);
    switch (type) {
    case SQLITE_NULL:
        return (fm_datum){.type = FM_DATUM_NULL};
    case SQLITE_INTEGER:
        return (fm_datum){FM_DATUM_INTEGER, .integer = sqlite3_column_int64(row, (int)column)};
    case SQLITE_FLOAT:
        return (fm_datum){FM_DATUM_REAL, .real = sqlite3_column_double(row, (int)column)};
    default:
        return bytes_of(row, (int)column, type == SQLITE_TEXT);
    }
}
