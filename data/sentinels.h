/* The numbers in `data.missing`, such as -999, which stand for no value however they are spelt. */
#ifndef FM_DATA_SENTINELS_H
#define FM_DATA_SENTINELS_H

#include "data/settings.h"

/* Starts as {0}. */
typedef struct fm_sentinels {
    size_t count;
    double *numbers;
} fm_sentinels;

FM_CHECKED fm_status fm_sentinels_read(fm_sentinels *sentinels, const fm_data_settings *settings,
                                       fm_error *error);
void fm_sentinels_cleanup(fm_sentinels *sentinels);

/* NaN if `number` is one of them, and else `number`. */
static inline double fm_sentinels_screen(const fm_sentinels *sentinels, double number)
{
    for (size_t i = 0; i < sentinels->count; i++)
        number = number == sentinels->numbers[i] ? NAN : number;
    return number;
}

/* The same in place, for values that have been rounded to floats already. */
void fm_sentinels_screen_floats(const fm_sentinels *sentinels, float *values, size_t count);

#endif
