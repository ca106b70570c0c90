/*
 * Whether a process is at work on a run. It holds a lock on the file DATABASE-runN.lock, which the
 * system releases however the process ends.
 */
#ifndef FM_RECORDS_CLAIM_H
#define FM_RECORDS_CLAIM_H

#include "base/bytes.h"

/* Starts as {0}. */
typedef struct fm_claim {
    bool held;
    int file;
    fm_buffer path;
} fm_claim;

/* Does not wait: `claim->held` says whether the run was free. `database` is a resolved path. */
FM_CHECKED fm_status fm_claim_try(fm_claim *claim, const char *database, size_t run,
                                  fm_error *error);
void fm_claim_cleanup(fm_claim *claim);

#endif
