/* Looking at runs.db, in the working folder, as any SQLite client would. */
#ifndef FM_TESTS_RECORDS_H
#define FM_TESTS_RECORDS_H

#include "records/recorder.h"
#include "sim/export.h"
#include "tests/support/check.h"

/*
 * Runs SQL from a printf format, and yields its rows as "1|global 2|NULL". The text lasts until the
 * next query.
 */
FM_PRINTF(1) const char *query(const char *format, ...);

/* The same in another file. */
const char *query_in(const char *database, const char *sql);

/* Of SQL that yields one number. */
FM_PRINTF(1) double query_number(const char *format, ...);

#define assert_rows(sql, wanted) assert_string_equal(query("%s", sql), wanted)

/* Bit for bit in all but their times: results, rounds, metrics, rejections and saved state. */
void assert_same_runs(size_t run, size_t other);

void assert_file_holds(const char *path, fm_bytes wanted);

FM_CHECKED fm_status export_model(const char *database, fm_export_request request,
                                  const char *path);

/* A run with made-up facts. */
FM_CHECKED fm_status add_run(fm_recorder **out, fm_db *db, fm_error *error);

#endif
