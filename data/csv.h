/*
 * The rows and fields of a CSV file: RFC 4180, and what spreadsheets and editors make of it.
 *
 * The text is as lines.h takes it. Fields are parted by whichever of tab, semicolon, bar and comma
 * parts the most of the first rows, or else by spaces, unless a first line such as "sep=;" says.
 * Spaces around a field are dropped, and so are rows with nothing in them.
 *
 * A message about the contents starts with "PATH, line N".
 */
#ifndef FM_DATA_CSV_H
#define FM_DATA_CSV_H

#include "base/memory.h"

enum {
    FM_MOST_FIELDS = 1 << 16,
    FM_LONGEST_FIELD = 1 << 20,
};

typedef struct fm_csv fm_csv;

typedef struct fm_csv_row {
    size_t line;  /* where it starts, from 1 */
    size_t count; /* 0 at the end of the file */
    const char *const *fields;
    size_t hollows; /* the rows that were dropped just before it, and had separators */
} fm_csv_row;

/* Starts as {0}. */
typedef struct fm_csv_options {
    char separator;
    size_t skip; /* lines at the top */
} fm_csv_options;

/* Borrows `path`. */
FM_CHECKED fm_status fm_csv_create(fm_csv **out, const char *path, fm_csv_options options,
                                   fm_error *error);
void fm_csv_destroy(fm_csv *csv);
FM_DEFINE_CLEANUP(fm_csv, fm_csv_destroy)

/* Refuses a row with more or fewer fields than the first. The row lasts until the next call. */
FM_CHECKED fm_status fm_csv_next(fm_csv_row *row, fm_csv *csv, fm_error *error);

/* The same for a row of any width. */
FM_CHECKED fm_status fm_csv_next_any(fm_csv_row *row, fm_csv *csv, fm_error *error);

/* Goes back to `line`, or for 0 to the top. The row there is then the first. */
FM_CHECKED fm_status fm_csv_restart(fm_csv *csv, size_t line, fm_error *error);

char fm_csv_separator(const fm_csv *csv);

/* As fm_lines_progress. */
double fm_csv_progress(const fm_csv *csv);

#endif
