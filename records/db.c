#include "records/db.h"

#include "base/file.h"
#include "base/text.h"
#include "records/sql.h"
#include "records/state_table.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const char fm_embedded_schema[];
extern const char fm_embedded_settings[];

/*
 * Step N takes a file from version N to N + 1, and an empty file is of version 0. A step that has
 * been released never changes, so a new file and one that is brought up to date come out the same.
 */
static const char *const STEPS[] = {fm_embedded_schema};

enum {
    APPLICATION_ID = 0x464d454d, /* "FMEM" */
    SCHEMA_VERSION = FM_COUNT(STEPS),

    /* Most of a database is models, and they are written faster in large pages. */
    PAGE_BYTES = 32768,

    SIDE_FILE_BYTES = 1 << 17,
    RETRY_MS = 10,
};

/*
 * To read in WAL mode, SQLite makes two files beside the database. Where it cannot, it fails; and
 * beside a write-protected one it leaves them write-protected, which bars every later run. But
 * without a log, no process has the file open and it is whole, so it can be read as it lies.
 */
static bool must_read_as_it_lies(const char *path, const char *folder)
{
    char log[PATH_MAX + sizeof "-wal"];
    snprintf(log, sizeof log, "%s-wal", path);
    return fm_file_size(log) == 0 && (access(path, W_OK) != 0 || access(folder, W_OK) != 0 ||
                                      fm_file_room(folder) < SIDE_FILE_BYTES);
}

/* As a URI, so that no name can be taken for ":memory:". */
static fm_status locate(fm_buffer *uri, const char *given, fm_db_mode mode, fm_error *error)
{
    char resolved[PATH_MAX];
    const char *path = realpath(given, resolved) ? resolved : given;

    FM_OWNED(fm_buffer) folder = {0};
    FM_OWNED(fm_buffer) absolute = {0};
    FM_TRY(fm_file_folder(&folder, path, error));
    fm_buffer_print(&absolute, "%s/%s", fm_buffer_text(&folder), fm_file_name(path));
    FM_TRY(fm_buffer_check(&absolute, error));

    fm_buffer_print(uri, "file:");
    for (const unsigned char *at = absolute.data; *at; at++)
        fm_buffer_print(uri, "%%%02x", *at);
    if (mode == FM_DB_READING && must_read_as_it_lies(path, folder.data))
        fm_buffer_print(uri, "?mode=ro&immutable=1");
    return fm_buffer_check(uri, error);
}

static fm_status connect_to(fm_db *db, fm_db_mode mode, fm_error *error)
{
    const bool exists = fm_file_exists(db->path);
    if (!*db->path || fm_file_is_folder(db->path))
        return FM_REFUSE(error, "\"%s\" is not a file; name the database with --db", db->path);
    if (!exists && mode != FM_DB_CREATE)
        return FM_REFUSE(error,
                         "there is no database %s; run `fedmeme sim` first, or name one with --db",
                         db->path);
    if (exists && mode != FM_DB_READING && access(db->path, W_OK) != 0)
        return fm_sql_check(db, SQLITE_READONLY, error);

    FM_OWNED(fm_buffer) uri = {0};
    FM_TRY(locate(&uri, db->path, mode, error));

    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                      (mode == FM_DB_CREATE ? SQLITE_OPEN_CREATE : 0);
    const int code = sqlite3_open_v2(uri.data, &db->connection, flags, NULL);
    if (code == SQLITE_CANTOPEN && sqlite3_system_errno(db->connection) != ENOSPC)
        return FM_REFUSE(error, "cannot open %s; check the rights to it and to its folder",
                         db->path);
    FM_TRY(fm_sql_check(db, code, error));

    sqlite3_busy_timeout(db->connection, FM_BUSY_MS);
    return FM_OK;
}

static const char *resolved_path(const fm_db *db)
{
    return sqlite3_db_filename(db->connection, "main");
}

/*
 * SQLite takes a file of one byte for an empty one, and fills a last page that is cut off with
 * zeros. Such a page is in order only while the log holds all of it, as after a full disk.
 */
static fm_status check_size(fm_db *db, bool empty, size_t page_bytes, fm_error *error)
{
    const char *path = resolved_path(db);
    const size_t size = fm_file_size(path);
    if (empty)
        return fm_sql_check(db, size == 1 ? SQLITE_NOTADB : SQLITE_OK, error);

    const bool whole = size % page_bytes == 0 || fm_file_size(sqlite3_filename_wal(path)) > 0;
    return fm_sql_check(db, whole ? SQLITE_OK : SQLITE_CORRUPT, error);
}

static fm_status identify(size_t *version, fm_db *db, fm_error *error)
{
    enum {
        APPLICATION,
        VERSION,
        OBJECTS,
        PAGE
    };
    size_t found[4];
    FM_TRY(fm_sql_integers(found, FM_COUNT(found), db, FM_SQL_BARE("identify"), error));

    *version = found[VERSION];
    const bool empty = found[APPLICATION] == 0 && *version == 0 && found[OBJECTS] == 0;
    FM_TRY(check_size(db, empty, found[PAGE], error));
    if (!empty && (found[APPLICATION] != APPLICATION_ID || *version == 0))
        return fm_sql_check(db, SQLITE_NOTADB, error);
    if (*version > SCHEMA_VERSION)
        return FM_REFUSE(
            error, "%s has records of version %zu, and this fedmeme knows version %d; upgrade it",
            db->path, *version, SCHEMA_VERSION);
    return FM_OK;
}

/* On closing, SQLite would move a log that a crash has left into a file that we have refused. */
static fm_status admit(size_t *version, fm_db *db, fm_error *error)
{
    const char *log = sqlite3_filename_wal(resolved_path(db));
    const bool had_log = fm_file_exists(log);

    const fm_status status = identify(version, db, error);
    if (status != FM_OK && had_log)
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return status;
}

/* While two processes make the same switch, SQLite fails one at once and does not let it wait. */
static fm_status switch_to_wal(fm_db *db, fm_error *error)
{
    /* The first two can be set only in an empty file. The second lets `runs rm` shrink it. */
    const fm_phrase script = fm_phrase_of(
        "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL",
        PAGE_BYTES);

    int code = SQLITE_BUSY;
    for (int waited = 0; code == SQLITE_BUSY && waited < FM_BUSY_MS; waited += RETRY_MS) {
        code = sqlite3_exec(db->connection, script.text, NULL, NULL, NULL);
        if (code == SQLITE_BUSY)
            sqlite3_sleep(RETRY_MS);
    }
    return fm_sql_check(db, code, error);
}

static fm_status bring_up_to_date(fm_db *db, fm_error *error)
{
    FM_TRY(switch_to_wal(db, error));

    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));

    /* Another process may have come first. */
    size_t version;
    FM_TRY(identify(&version, db, error));
    if (version == SCHEMA_VERSION)
        return FM_OK;

    for (; version < SCHEMA_VERSION; version++)
        FM_TRY(fm_sql_script(db, STEPS[version], error));

    const fm_phrase stamp = fm_phrase_of("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                         APPLICATION_ID, SCHEMA_VERSION);
    FM_TRY(fm_sql_script(db, stamp.text, error));
    return fm_transaction_commit(&transaction, error);
}

static fm_status mark_dead_runs(fm_db *db, fm_error *error)
{
    FM_OWNED(json_t) *running = NULL;
    FM_TRY(fm_sql_rows(&running, db, FM_SQL("running_runs", FM_INTEGER(FM_STATE_VERSION)), error));

    for (size_t i = 0; i < json_array_size(running); i++) {
        const size_t run = fm_json_count(json_array_get(running, i), "id");

        FM_OWNED(fm_claim) claim = {0};
        FM_TRY(fm_db_claim(&claim, db, run, error));
        if (claim.held)
            FM_TRY(fm_sql_run(db, FM_SQL("mark_dead", FM_INTEGER(run)), error));
    }
    return FM_OK;
}

fm_status fm_db_create(fm_db **out, const char *path, fm_db_mode mode, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_TRY(FM_NEW(db, 1, error));
    pthread_mutex_init(&db->mutex, NULL);
    FM_TRY(fm_arena_copy_text(&db->path, &db->arena, path, error));

    size_t version;
    FM_TRY(connect_to(db, mode, error));
    FM_TRY(admit(&version, db, error));
    if (version == 0 && mode != FM_DB_CREATE)
        return FM_REFUSE(error, "%s is empty; run `fedmeme sim` first, or name another with --db",
                         path);

    FM_TRY(fm_sql_script(db, fm_embedded_settings, error));
    if (version < SCHEMA_VERSION)
        FM_TRY(bring_up_to_date(db, error));

    /* One who may only read, or whose disk is full, still gets to see the records. */
    fm_error unmarked;
    (void)mark_dead_runs(db, &unmarked);

    *out = FM_MOVE(db);
    return FM_OK;
}

void fm_db_destroy(fm_db *db)
{
    if (!db)
        return;

    for (size_t i = 0; i < db->prepared_count; i++)
        sqlite3_finalize(db->prepared[i].statement);
    sqlite3_close(db->connection);
    pthread_mutex_destroy(&db->mutex);
    fm_arena_cleanup(&db->arena);
    fm_free(db);
}

fm_status fm_db_claim(fm_claim *claim, const fm_db *db, size_t run, fm_error *error)
{
    return fm_claim_try(claim, resolved_path(db), run, error);
}

/* The turn is the claim on run 0, which there never is. */
fm_status fm_db_take_turn(fm_claim *turn, const fm_db *db, fm_error *error)
{
    for (int waited = 0; waited < FM_BUSY_MS; waited += RETRY_MS) {
        FM_TRY(fm_db_claim(turn, db, 0, error));
        if (turn->held)
            break;
        sqlite3_sleep(RETRY_MS);
    }
    return FM_OK;
}

fm_status fm_db_files(fm_buffer *path, const fm_db *db, size_t run, fm_error *error)
{
    fm_buffer_print(path, "%s-run%zu.files", resolved_path(db), run);
    return fm_buffer_check(path, error);
}

fm_status fm_db_remove_files(const fm_db *db, size_t run, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_TRY(fm_db_files(&path, db, run, error));
    return fm_file_remove_folder(path.data, error);
}

static bool owns_file(const fm_db *db, const char *path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};

    for (size_t i = 0; i < FM_COUNT(suffixes); i++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s%s", resolved_path(db), suffixes[i]);
        if (fm_file_same(path, name))
            return true;
    }
    return false;
}

/* Read through SQLite, since to close a file in any other way drops this process's locks on it. */
static bool is_database(const char *path)
{
    static const char mark[] = "SQLite format 3";
    char start[sizeof mark] = "";

    sqlite3 *connection;
    sqlite3_file *file = NULL;
    if (sqlite3_open_v2(path, &connection, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK)
        sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file && file->pMethods)
        file->pMethods->xRead(file, start, sizeof start, 0);
    sqlite3_close(connection);
    return memcmp(start, mark, sizeof mark) == 0;
}

fm_status fm_db_check_output(const fm_db *db, const char *path, fm_error *error)
{
    if ((db && owns_file(db, path)) || (fm_file_size(path) > 0 && is_database(path)))
        return FM_REFUSE(error, "%s is a database, or part of one; write to another file", path);
    return FM_OK;
}
