/* Users' text, made to stay text in a terminal, in CSV, in JSON and in Markdown. */
#ifndef FM_CLI_ESCAPE_H
#define FM_CLI_ESCAPE_H

#include "base/json.h"

/* The character that a text starts with. A byte that is not UTF-8 counts as one. */
typedef struct fm_character {
    size_t length;
    uint32_t code;
    bool valid;
    bool harmless; /* valid, and neither moves the cursor nor turns the direction of writing */
} fm_character;

fm_character fm_escape_next(const char *text);

bool fm_escape_is_utf8(const char *text);

/* The columns that `text` takes up in a terminal, once it is plain. */
size_t fm_escape_width(const char *text);

/* Each character that is not harmless becomes "?". Past `width` columns, it ends in "...". */
void fm_escape_plain(fm_buffer *out, const char *text, size_t width);

/*
 * One cell, quoted as in RFC 4180. A text that a spreadsheet would run as a formula gets a ' in
 * front, which a number such as -1 does not.
 */
void fm_escape_csv(fm_buffer *out, const char *text);

/* One cell of a table, in which nothing is markup. */
void fm_escape_markdown(fm_buffer *out, const char *text);

/* A string, in which all that is not harmless is escaped; and any value with such strings. */
void fm_escape_json_text(fm_buffer *out, const char *text);
void fm_escape_json(fm_buffer *out, const json_t *value);

/* With the fewest digits that read back exactly, and never looking like a whole number. */
void fm_escape_real(fm_buffer *out, double value);

#endif
