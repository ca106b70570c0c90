/*
 * A host's side of fm_summing, under the algorithms for networks. An update goes through the codec
 * and the checks as it would on the aggregator, and into fixed-point sums with the same scales:
 *
 *     i64 memes[shared size]
 *     i64 reports[shared size]     if the plan has them
 *
 * Only its numbers are left over, since those are floats, and so must be added in one order.
 */
#ifndef FM_ALGORITHMS_SUBTOTAL_H
#define FM_ALGORITHMS_SUBTOTAL_H

#include "algorithms/merge.h"

/* What fixes the scales, besides the global model. */
typedef struct fm_subtotal_terms {
    fm_merge_bounds bounds;
    size_t members;
} fm_subtotal_terms;

FM_CHECKED fm_status fm_subtotal_create(void **self, const fm_setup *setup, fm_error *error);
void fm_subtotal_destroy(void *self);
FM_CHECKED fm_status fm_subtotal_start(void *self, fm_bytes terms, fm_bytes task, fm_error *error);
void fm_subtotal_add(void *self, fm_member from, fm_bytes *payload);
void fm_subtotal_take(void *self, fm_buffer *sum);

#endif
