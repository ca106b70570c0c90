/*
 * A user's own SQL, which may only read. Three things see to that, each on its own: an authorizer,
 * which SQLite asks about every action while it compiles; SQLite's own verdict on the compiled
 * statement; and PRAGMA query_only.
 */
#ifndef FM_RECORDS_INQUIRY_H
#define FM_RECORDS_INQUIRY_H

#include "base/bytes.h"

#include <stdatomic.h>

typedef struct fm_inquiry fm_inquiry;

/* Opens the database for itself, and compiles one statement. It ends soon after `*stop` is set. */
FM_CHECKED fm_status fm_inquiry_create(fm_inquiry **out, const char *database, const char *sql,
                                       const atomic_int *stop, fm_error *error);
void fm_inquiry_destroy(fm_inquiry *inquiry);
FM_DEFINE_CLEANUP(fm_inquiry, fm_inquiry_destroy)

size_t fm_inquiry_columns(const fm_inquiry *inquiry);
const char *fm_inquiry_title(const fm_inquiry *inquiry, size_t column);

/* Moves to the next row, if there is one. */
FM_CHECKED fm_status fm_inquiry_step(bool *has_row, fm_inquiry *inquiry, fm_error *error);

typedef struct fm_datum {
    enum {
        FM_DATUM_NULL,
        FM_DATUM_INTEGER,
        FM_DATUM_REAL,
        FM_DATUM_TEXT,
        FM_DATUM_BLOB,
    } type;
    int64_t integer;
    double real;
    fm_bytes bytes; /* last until the next step; a text has a zero byte after them */
} fm_datum;

fm_datum fm_inquiry_datum(const fm_inquiry *inquiry, size_t column);

#endif
