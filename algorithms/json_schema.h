/*
 * A JSON Schema (draft 7) of experiment files, for editors, made from the option tables. It takes
 * every valid experiment. It does not know what depends on the data or on other keys.
 */
#ifndef FM_ALGORITHMS_JSON_SCHEMA_H
#define FM_ALGORITHMS_JSON_SCHEMA_H

#include "base/bytes.h"

/* Appends it as the text of a file. */
FM_CHECKED fm_status fm_json_schema_print(fm_buffer *out, fm_error *error);

#endif
