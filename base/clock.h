#ifndef FM_BASE_CLOCK_H
#define FM_BASE_CLOCK_H

#include "base/error.h"

#include <stdatomic.h>
#include <time.h>

/* Seconds since some fixed moment. Never steps back. */
static inline double fm_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Before another try. Pauses grow with the wait so far, and never add more than a quarter to it. */
double fm_clock_back_off(double waited);

/* Ends with FM_STOPPED soon after `*stop` is no longer 0. `stop` may be NULL. */
FM_CHECKED fm_status fm_clock_sleep(double seconds, const atomic_int *stop, fm_error *error);

#endif
