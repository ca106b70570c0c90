/*
 * One round's memes on their way to one step, by the experiment's merge rule and under its privacy.
 * The step does not depend on the order in which they came.
 */
#ifndef FM_ALGORITHMS_MERGE_H
#define FM_ALGORITHMS_MERGE_H

#include "algorithms/algorithm.h"

typedef struct fm_merge fm_merge;

FM_CHECKED fm_status fm_merge_create(fm_merge **out, fm_aggregator_context context,
                                     fm_error *error);
void fm_merge_destroy(fm_merge *merge);
FM_DEFINE_CLEANUP(fm_merge, fm_merge_destroy)

size_t fm_merge_bytes(const fm_setup *setup);

/* What a member's meme counts for. */
size_t fm_merge_weight(const fm_experiment *experiment, fm_member member);

/* The largest weight among a round's members, and the sum of them all. */
typedef struct fm_merge_bounds {
    size_t largest;
    size_t total;
} fm_merge_bounds;

fm_merge_bounds fm_merge_bounds_of(const fm_experiment *experiment, const fm_round *round);

/* The factor that keeps the change of `meme` within the experiment's norm, if it has one. */
double fm_merge_clipping(const fm_setup *setup, const float *meme, const float *global);

/* As fm_mean_agree. */
void fm_merge_agree(fm_merge *merge, const float *magnitudes);

/* Forgets any memes so far. Borrows `global` and the round's members until the next start. */
FM_CHECKED fm_status fm_merge_start(fm_merge *merge, const float *global, const fm_round *round,
                                    fm_error *error);

/* Whether a meme can be added. If not, it fills in `rejection`. */
bool fm_merge_admits(fm_merge *merge, fm_rejection *rejection, const float *meme);

/* Once at most for each member, which is given by its place in the round. */
void fm_merge_add(fm_merge *merge, size_t place, const float *meme, double factor);

/*
 * In place of that, under a rule that only sums: memes are added to a mean elsewhere (subtotal.h).
 * Each is counted here, and their sums are absorbed.
 */
bool fm_merge_only_sums(const fm_experiment *experiment);
void fm_merge_count(fm_merge *merge, size_t place);
void fm_merge_absorb(fm_merge *merge, fm_reader *sums);

/* False if there is no step, as nothing was added. Under privacy there always is one. */
bool fm_merge_finish(fm_merge *merge);

/* One span of the step. For the threads of the pool; only that span of the global model is read. */
void fm_merge_read(double *step, const fm_merge *merge, size_t span, size_t thread);

#endif
