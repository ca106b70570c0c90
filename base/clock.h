#ifndef FM_BASE_CLOCK_H
#define FM_BASE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment. Never steps back. */
static inline double fm_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
