/* Lists of whole numbers as people write them: "1,3,5-9". */
#ifndef FM_CLI_RANGES_H
#define FM_CLI_RANGES_H

#include "base/bytes.h"

/* Both ends count. A single number is both. */
typedef struct fm_range {
    size_t first;
    size_t last;
} fm_range;

/* Appends to `ranges`, a buffer of fm_range. Commas or spaces stand between them. */
FM_CHECKED fm_status fm_ranges_parse(fm_buffer *ranges, const char *text, fm_error *error);

/* The reverse, for `count` numbers. */
void fm_ranges_print(fm_buffer *out, const size_t *numbers, size_t count);

#endif
