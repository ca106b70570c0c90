/* Whoever has files fetched: how patient they are, and how they are kept informed. */
#ifndef FM_DATA_FETCHER_H
#define FM_DATA_FETCHER_H

#include "base/log.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct fm_fetcher {
    double stall; /* the seconds without a byte after which a try has failed */
    double pause; /* the seconds before the first retry; each later one waits twice as long */
    const atomic_int *stop; /* once it is not 0, work ends with FM_STOPPED; may be NULL */
    fm_log log;

    /* Optional, and called often. `total` is 0 if unknown, and both are 0 once a try is over. */
    void (*progress)(size_t done, size_t total);
} fm_fetcher;

/*
 * The one that fetches what an experiment names. A process has one terminal and one Ctrl-C, so it
 * has one of these: a program fills it in before it starts any thread. By default it is silent.
 */
fm_fetcher *fm_fetcher_usual(void);

#endif
