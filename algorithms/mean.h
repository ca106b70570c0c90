/*
 * A weighted mean of models that does not depend on the order in which they arrive.
 *
 * Floats add differently in different orders, and integers do not. So each update's difference from
 * the old global model is rounded to 64-bit fixed point and summed there, in constant memory. The
 * scale of each tensor is fixed before any update is seen, from the old model and the weights that
 * are expected, so that no sum can overflow.
 *
 * A value may move by 2^12 in a round, or for a running statistic 2^22, times the larger of 1 and
 * its tensor's largest old value. It is kept to about 2^-50 of that range.
 */
#ifndef FM_ALGORITHMS_MEAN_H
#define FM_ALGORITHMS_MEAN_H

#include "algorithms/sharing.h"
#include "base/rejection.h"
#include "base/score.h"

typedef struct fm_mean fm_mean;

/* How far a value may move, in a tensor whose largest old value is `magnitude`. */
double fm_mean_range(float magnitude, bool statistic);

/* Borrows its arguments. Large models are worked on by all of `pool`. */
FM_CHECKED fm_status fm_mean_create(fm_mean **out, const fm_sharing *sharing,
                                    const fm_kernels *kernels, fm_pool *pool, fm_error *error);
void fm_mean_destroy(fm_mean *mean);
FM_DEFINE_CLEANUP(fm_mean, fm_mean_destroy)

/* Where its tensors are pieces of larger ones: borrows the magnitudes of those, for its scales. */
void fm_mean_agree(fm_mean *mean, const float *magnitudes);

/*
 * Forgets what was added, and borrows `model` until the next start. No weight to come is over
 * `largest`, nor their sum over `total`.
 */
void fm_mean_start(fm_mean *mean, const float *model, size_t largest, size_t total);

/* Whether `update` can be added. If not, it fills in `rejection`. */
bool fm_mean_admits(fm_mean *mean, fm_rejection *rejection, const float *update);

/* The same, as a mean that started from `model` would find it. */
bool fm_mean_would_admit(fm_rejection *rejection, const fm_sharing *sharing,
                         const fm_kernels *kernels, const float *model, const float *update);

/* Its parameters' change is first multiplied by `factor`, from 0 to 1; its statistics' is not. */
void fm_mean_add(fm_mean *mean, const float *update, size_t weight, double factor);

/* What has been added, for fm_mean_absorb on a mean that was started alike. */
fm_bytes fm_mean_sums(const fm_mean *mean);

/* Takes the sums from the front of `sums`, which is aligned. */
void fm_mean_absorb(fm_mean *mean, fm_reader *sums);

/* The weighted sum of the changes in one span, over `divisor`. Thread-safe. */
void fm_mean_read(double *step, const fm_mean *mean, size_t span, double divisor);

#endif
