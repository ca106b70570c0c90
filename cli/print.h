/* Putting things on a terminal. */
#ifndef FM_CLI_PRINT_H
#define FM_CLI_PRINT_H

#include "base/json.h"
#include "base/text.h"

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

#endif
