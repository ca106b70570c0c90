/*
 * A report: what the records say of some runs, boiled down, and the one HTML page that shows it.
 * The page groups the runs and draws the figures; its sources are in page/.
 */
#ifndef FM_RECORDS_REPORT_H
#define FM_RECORDS_REPORT_H

#include "base/json.h"
#include "records/db.h"

/*
 * A new array with an object for each of the `count` runs that is still there. Its size does not
 * grow with a run's rounds or nodes. What has not changed since `earlier`, which may be NULL, is
 * shared with that and not read again.
 */
FM_CHECKED fm_status fm_report_read(json_t **out, fm_db *db, const size_t *runs, size_t count,
                                    const json_t *earlier, fm_error *error);

/* Changes when another process commits. It reads no table, and holds for this `db` only. */
FM_CHECKED fm_status fm_report_stamp(size_t *stamp, fm_db *db, fm_error *error);

/*
 * Appends the page, which needs nothing from outside. With a `version` it is live: it asks its
 * server for "version", and when that is another text, for "runs.json".
 */
FM_CHECKED fm_status fm_report_page(fm_buffer *page, json_t *runs, const char *version,
                                    fm_error *error);

#endif
