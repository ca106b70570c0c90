/* JSON in and out, by Jansson, and edits by dotted path. */
#ifndef FM_BASE_JSON_H
#define FM_BASE_JSON_H

#include "base/bytes.h"

#include <jansson.h>

FM_DEFINE_CLEANUP(json_t, json_decref)

/* Any JSON value. Refuses a repeated key; skips a byte order mark. */
FM_CHECKED fm_status fm_json_parse(json_t **out, fm_bytes text, fm_error *error);
FM_CHECKED fm_status fm_json_parse_text(json_t **out, const char *text, fm_error *error);
FM_CHECKED fm_status fm_json_load(json_t **out, const char *path, fm_error *error);

/* Appends `value` with the fewest digits that read back exactly. NULL counts as out of memory. */
void fm_json_print(fm_buffer *out, const json_t *value);

/* The same as the text of a file, in indented lines. */
void fm_json_lay_out(fm_buffer *out, json_t *value);

/* Members of an object that this program made. What is missing or null is 0, NaN or "". */
size_t fm_json_count(const json_t *object, const char *key);
double fm_json_real(const json_t *object, const char *key);
const char *fm_json_string(const json_t *object, const char *key);

/* A number, or null where it is not finite. */
json_t *fm_json_number(double value);

/* A string. If `text` is not UTF-8, as a path need not be, all but its ASCII becomes "?". */
json_t *fm_json_text(const char *text);

/*
 * Applies "KEY=VALUE" to `root`. KEY is a dotted path, in which a number indexes a list. VALUE is
 * JSON, or else a bare string. Objects on the way are made as needed; a string on the way stands
 * for {"kind": string}.
 */
FM_CHECKED fm_status fm_json_assign(json_t *root, const char *assignment, fm_error *error);

#endif
