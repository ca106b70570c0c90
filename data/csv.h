/*
 * The rows and fields of a CSV file: RFC 4180, and what spreadsheets and editors make of it.
 *
 * The text is UTF-8, or UTF-16 with a byte order mark. Lines end in LF, CRLF or CR. Fields are
 * parted by commas, semicolons or tabs, whichever the first row has most of, unless a line such as
 * "sep=;" comes before it. Spaces around a field are dropped, and so are rows with nothing in them.
 *
 * A message about the contents starts with "PATH, line N".
 */
#ifndef FM_DATA_CSV_H
#define FM_DATA_CSV_H

#include "base/memory.h"

typedef struct fm_csv fm_csv;

typedef struct fm_csv_row {
    size_t line;  /* where it starts, from 1 */
    size_t count; /* the same in every row, and 0 at the end of the file */
    const char *const *fields;
} fm_csv_row;

/* Borrows `path`, and reads the whole file. Refuses one of over `limit` bytes. */
FM_CHECKED fm_status fm_csv_create(fm_csv **out, const char *path, size_t limit, fm_error *error);
void fm_csv_destroy(fm_csv *csv);
FM_DEFINE_CLEANUP(fm_csv, fm_csv_destroy)

/* The row lasts until the next call. */
FM_CHECKED fm_status fm_csv_next(fm_csv_row *row, fm_csv *csv, fm_error *error);

#endif
