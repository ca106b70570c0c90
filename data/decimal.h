/*
 * Numbers in a table, with a decimal point or a decimal comma.
 *
 * Either mark may also group thousands, and nothing is guessed: "1,500" is always refused, and so
 * is "1.500" in a file that has decimal commas.
 */
#ifndef FM_DATA_DECIMAL_H
#define FM_DATA_DECIMAL_H

#include "base/text.h"

/* What the numbers of one file have shown so far. Starts as {0}. */
typedef struct fm_decimals {
    fm_phrase with_comma;     /* one such as 2,5 */
    fm_phrase with_thousands; /* one such as 1.500 */
} fm_decimals;

/* Takes a finite number and nothing else, such as 12, -0.5, 2,5 or 1e-3. */
FM_CHECKED fm_status fm_decimal_read(double *number, fm_decimals *seen, const char *text,
                                     fm_error *error);

#endif
