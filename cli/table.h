/* JSON objects as the rows of a sheet, with their numbers rounded for people. */
#ifndef FM_CLI_TABLE_H
#define FM_CLI_TABLE_H

#include "base/json.h"
#include "base/text.h"
#include "cli/sheet.h"

typedef enum fm_format {
    FM_AS_TEXT, /* or a list of words */
    FM_AS_NAME, /* which is never cut, since what tells two apart may come last */
    FM_AS_COUNT,
    FM_AS_NUMBER,
    FM_AS_LOSS,
    FM_AS_FIGURE, /* four digits, as of an RMSE */
    FM_AS_PERCENT,
    FM_AS_SECONDS,
    FM_AS_MINUTE, /* a time of day, as is the next */
    FM_AS_SECOND,
    FM_AS_BYTES,
    FM_AS_SETTING, /* any JSON, found in the row's member "settings"; nor is that cut */
    FM_AS_SPREAD,  /* of the column before, which shows people both as "mean ± spread" */
} fm_format;

/* Rounded, for people. */
fm_phrase fm_print_number(double number, fm_format format);

typedef struct fm_column {
    const char *title;
    const char *key;
    fm_format format;
} fm_column;

/*
 * `rows` is an array of objects. People get the titles, and no column that is null in all rows. CSV
 * has the keys, and every column. JSON is `rows` itself.
 */
FM_CHECKED fm_status fm_print_rows(const json_t *rows, const fm_column *columns, size_t count,
                                   fm_style style, fm_error *error);

/* The same as a table, for a caller that has no error to fill. */
void fm_print_table(const json_t *rows, const fm_column *columns, size_t count);

#endif
