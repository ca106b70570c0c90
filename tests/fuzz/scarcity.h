/*
 * Allocations that fail on request, on any thread. The product has no hook for it: the linker turns
 * the one call to calloc, in fm_alloc, into a call to here, and SQLite takes an allocator.
 */
#ifndef FM_TESTS_SCARCITY_H
#define FM_TESTS_SCARCITY_H

#include "base/bytes.h"

typedef enum allocator {
    OURS = 1,
    SQLITE,
} allocator;

/* From now on, fm_alloc fails for more than so many bytes. */
void scarcity_limit_blocks(size_t bytes);

/* Before any use of SQLite. */
void scarcity_install(void);

/* Counts the allocations of `whose` from 1, and fails the `nth`; for 0, none. */
void scarcity_begin(allocator whose, size_t nth);

/* Whether one failed. */
bool scarcity_end(void);

/*
 * Of size_t, after a count in which none was to fail: the numbers of those that were the first to
 * be made by their chain of calls. The rest mostly repeat them.
 */
fm_bytes scarcity_novel(void);

/* The chain of calls to the one that failed, on standard error. */
void scarcity_print_culprit(void);

#endif
