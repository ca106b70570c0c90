/*
 * What the first rows of a CSV file show: where the table starts, whether it has a header, and what
 * each of its columns holds. docs/tables.md gives the rules.
 */
#ifndef FM_DATA_TABLES_HEADING_H
#define FM_DATA_TABLES_HEADING_H

#include "data/csv.h"
#include "data/format.h"

typedef struct fm_csv_field {
    const char *first; /* its text in the first row */
    size_t numbers;    /* in the rows below that, and what resembles them */
    size_t texts;
    bool recurs; /* `first` is one of those texts */
} fm_csv_field;

/* Starts as {0}. */
typedef struct fm_heading {
    size_t line; /* of the first row */
    size_t width;
    bool has_header; /* if not, the counts include the first row */
    fm_csv_field *fields;
    fm_arena arena;
} fm_heading;

/* Leaves `csv` before the first row of data. */
FM_CHECKED fm_status fm_heading_read(fm_heading *heading, fm_csv *csv, const fm_excerpt *excerpt,
                                     fm_error *error);
void fm_heading_cleanup(fm_heading *heading);

#endif
