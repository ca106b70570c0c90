/* Running the statements of the .sql files. For this folder only; callers hold `db->mutex`. */
#ifndef FM_RECORDS_SQL_H
#define FM_RECORDS_SQL_H

#include "base/json.h"
#include "base/thread.h"
#include "records/db.h"

#include <sqlite3.h>

enum {
    FM_MOST_STATEMENTS = 96,
    FM_BUSY_MS = 60000, /* that a writer waits for another */
};

struct fm_db {
    pthread_mutex_t mutex;
    sqlite3 *connection;
    const char *path;
    fm_arena arena;

    size_t prepared_count;
    struct fm_prepared {
        const char *name;
        sqlite3_stmt *statement;
    } prepared[FM_MOST_STATEMENTS];
};

/* A parameter. NaN and a NULL text are SQL's NULL. */
typedef struct fm_value {
    int type;
    size_t integer;
    double real;
    const char *text;
    fm_bytes blob;
} fm_value;

#define FM_INTEGER(value) ((fm_value){SQLITE_INTEGER, .integer = (value)})
#define FM_REAL(value) ((fm_value){SQLITE_FLOAT, .real = (value)})
#define FM_TEXT(value) ((fm_value){SQLITE_TEXT, .text = (value)})
#define FM_BLOB(value) ((fm_value){SQLITE_BLOB, .blob = (value)})

/* A statement's name, and its parameters in order. All are borrowed until it has run. */
typedef struct fm_sql {
    const char *name;
    const fm_value *values; /* ends with a type of 0 */
} fm_sql;

#define FM_SQL(name, ...) ((fm_sql){name, (const fm_value[]){__VA_ARGS__, {0}}})
#define FM_SQL_BARE(name) ((fm_sql){name, (const fm_value[]){{0}}})

/* Turns SQLite's result code into a status, with a message that names the file. */
FM_CHECKED fm_status fm_sql_check(fm_db *db, int code, fm_error *error);

/* Runs text that has no parameters, such as the schema. */
FM_CHECKED fm_status fm_sql_script(fm_db *db, const char *script, fm_error *error);

FM_CHECKED fm_status fm_sql_run(fm_db *db, fm_sql sql, fm_error *error);

typedef fm_status fm_row_reader(void *context, sqlite3_stmt *row, fm_error *error);
FM_CHECKED fm_status fm_sql_each(fm_db *db, fm_sql sql, fm_row_reader *read_row, void *context,
                                 fm_error *error);

/* The first `count` columns of the first row; all zero if there is none. */
FM_CHECKED fm_status fm_sql_integers(size_t *integers, size_t count, fm_db *db, fm_sql sql,
                                     fm_error *error);

/* A new array with an object for each row. */
FM_CHECKED fm_status fm_sql_rows(json_t **out, fm_db *db, fm_sql sql, fm_error *error);

/* Starts as {0}. Unless it is committed, it is rolled back when it goes out of scope. */
typedef struct fm_transaction {
    fm_db *db;
    sqlite3_stmt *rollback;
    bool durable;
} fm_transaction;

typedef enum fm_transaction_kind {
    FM_READING,
    FM_WRITING,
    FM_WRITING_DURABLY, /* it, and all before it, is on the disk when the commit returns */
} fm_transaction_kind;

FM_CHECKED fm_status fm_transaction_begin(fm_transaction *transaction, fm_db *db,
                                          fm_transaction_kind kind, fm_error *error);
FM_CHECKED fm_status fm_transaction_commit(fm_transaction *transaction, fm_error *error);
void fm_transaction_cleanup(fm_transaction *transaction);

#endif
