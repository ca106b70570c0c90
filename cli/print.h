/* Putting things on a terminal. */
#ifndef FM_CLI_PRINT_H
#define FM_CLI_PRINT_H

#include "base/json.h"
#include "base/text.h"

#include <stdio.h>

/* Control characters become "?": text from a user's files never drives the terminal. */
void fm_print_plain(FILE *stream, const char *text);

/* The same in place, byte for byte. */
void fm_print_make_plain(char *text);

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
    FM_AS_TEXT,
    FM_AS_COUNT,
    FM_AS_NUMBER,
    FM_AS_LOSS,
    FM_AS_PERCENT,
    FM_AS_SECONDS,
    FM_AS_MINUTE, /* a time of day, as is the next */
    FM_AS_SECOND,
} fm_format;

typedef struct fm_column {
    const char *title;
    const char *key;
    fm_format format;
} fm_column;

/* `rows` is an array of objects. A column that is null in all of them is left out. */
void fm_print_table(const json_t *rows, const fm_column *columns, size_t count);

#endif
