/*
 * The database of runs. Any number of processes may have it open, and one fm_db may be used by any
 * number of threads.
 *
 * It is in WAL mode, so readers never wait. A commit is safe from a crash of the process at once,
 * and from a loss of power once the next checkpoint has committed.
 */
#ifndef FM_RECORDS_DB_H
#define FM_RECORDS_DB_H

#include "records/claim.h"

typedef struct fm_db fm_db;

typedef enum fm_db_mode {
    FM_DB_READING, /* also where nothing can be written */
    FM_DB_EXISTING,
    FM_DB_CREATE, /* if there is none */
} fm_db_mode;

/*
 * Refuses, and leaves untouched, a file that is not ours or is of a newer version, and brings an
 * older one up to date. Marks the runs whose process has died as interrupted, but for those of a
 * newer state_version.
 */
FM_CHECKED fm_status fm_db_create(fm_db **out, const char *path, fm_db_mode mode, fm_error *error);
void fm_db_destroy(fm_db *db);
FM_DEFINE_CLEANUP(fm_db, fm_db_destroy)

/* fm_claim_try, under the one name that the file has for all processes. */
FM_CHECKED fm_status fm_db_claim(fm_claim *claim, const fm_db *db, size_t run, fm_error *error);

/*
 * For processes that look for a run and add it if it is not there: one at a time has the turn,
 * until it cleans it up. After a minute's wait it goes on without.
 */
FM_CHECKED fm_status fm_db_take_turn(fm_claim *turn, const fm_db *db, fm_error *error);

/*
 * Appends the path of DATABASE-runN.files: a folder for what a run keeps outside the database, such
 * as letters. Whoever needs it makes it, and it is removed with the run.
 */
FM_CHECKED fm_status fm_db_files(fm_buffer *path, const fm_db *db, size_t run, fm_error *error);
FM_CHECKED fm_status fm_db_remove_files(const fm_db *db, size_t run, fm_error *error);

/*
 * Refuses a `path` to write to that leads to any SQLite database, or to one of the files that
 * SQLite keeps beside `db`, which may be NULL.
 */
FM_CHECKED fm_status fm_db_check_output(const fm_db *db, const char *path, fm_error *error);

#endif
