/*
 * Numbers in a table, with a decimal point or a decimal comma.
 *
 * Either mark may also group thousands, and nothing is guessed. Unless the file's decimal mark is
 * stated, no number may have its thousands grouped, and "1,500" is 1.5 only if another number, such
 * as "2,5", shows that commas are decimal and none shows that points are.
 */
#ifndef FM_DATA_DECIMAL_H
#define FM_DATA_DECIMAL_H

#include "base/text.h"

/* What the numbers of one file have shown so far. Starts as {0}, or with its first three fields. */
typedef struct fm_decimals {
    char mark;          /* the decimal one, if it is stated; the other then groups thousands */
    bool doubts_points; /* "1.500" needs support as "1,500" does */
    const char *key;    /* that states the mark, for messages */

    /* For the point and the comma: */
    fm_phrase sure[2];     /* a number such as 2.5 */
    fm_phrase doubtful[2]; /* one such as 1.500 */
    bool has_doubts;
} fm_decimals;

/*
 * Whether `text` is a finite number and nothing else, such as 12, -0.5, 2,5 or 1e-3. It is right to
 * one unit in the last place, and stands only if fm_decimals_check agrees in the end.
 */
bool fm_decimal_parse(double *number, fm_decimals *seen, const char *text);

/* Refuses if a mark in the numbers so far may have grouped thousands. */
FM_CHECKED fm_status fm_decimals_check(const fm_decimals *seen, fm_error *error);

/* Both at once, so that a doubtful number is refused unless its support came before it. */
FM_CHECKED fm_status fm_decimal_read(double *number, fm_decimals *seen, const char *text,
                                     fm_error *error);

/* Whether a person would take `text` for a number: any of the above, 1,234.5, $12, (5) or 70 kg. */
bool fm_decimal_resembles(const char *text);

#endif
