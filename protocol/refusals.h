/* Counts the connections or requests that are turned away, and logs as many as a disk can bear. */
#ifndef FM_PROTOCOL_REFUSALS_H
#define FM_PROTOCOL_REFUSALS_H

#include "base/log.h"
#include "protocol/allowance.h"

#include <stddef.h>

/* Starts as {.log = log}. Not thread-safe. */
typedef struct fm_refusals {
    fm_log log;
    size_t total;
    size_t unlogged;
    fm_allowance lines;
} fm_refusals;

/* `peer` is as in a log's entry. */
FM_PRINTF(4)
void fm_refusals_add(fm_refusals *refusals, double now, const char *peer, const char *format, ...);

/* Says how many were left out, once the log may take another line. */
void fm_refusals_catch_up(fm_refusals *refusals, double now);

#endif
