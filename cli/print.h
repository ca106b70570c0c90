/* Putting things on a terminal. */
#ifndef FM_CLI_PRINT_H
#define FM_CLI_PRINT_H

#include "base/json.h"
#include "base/text.h"
#include "cli/sheet.h"

#include <stdio.h>

/* What is not harmless (see escape.h) becomes "?": users' text never drives the terminal. */
void fm_print_plain(FILE *stream, const char *text);

/* The same in place, byte for byte. */
void fm_print_make_plain(char *text);

/* To standard output: as they are, unless that is a terminal, which gets them plain. */
void fm_print_csv(const char *lines);

/* To standard output, from a cursor that stands at column `indent`. Ends the line. */
void fm_print_wrapped(const char *text, size_t indent);

/* One line of a list of facts. */
FM_PRINTF(3) void fm_print_fact(FILE *stream, const char *label, const char *format, ...);

/* As a line of standard output. */
FM_CHECKED fm_status fm_print_json(const json_t *value, fm_error *error);

/* "84.31%", or "-" for NaN. */
fm_phrase fm_print_percent(double share);

/* `word` as a shell needs it, in quotes if it must be. */
void fm_print_quoted(fm_buffer *out, const char *word);

typedef enum fm_format {
    FM_AS_TEXT, /* or a list of words */
    FM_AS_COUNT,
    FM_AS_NUMBER,
    FM_AS_LOSS,
    FM_AS_FIGURE, /* four digits, as of an RMSE */
    FM_AS_PERCENT,
    FM_AS_SECONDS,
    FM_AS_MINUTE, /* a time of day, as is the next */
    FM_AS_SECOND,
    FM_AS_BYTES,
    FM_AS_SETTING, /* any JSON, found in the row's member "settings" */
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
