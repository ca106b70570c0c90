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

#include "base/score.h"
#include "base/thread.h"
#include "models/network.h"

typedef struct fm_mean fm_mean;

/* Borrows its arguments. Large models are worked on by all of `pool`. */
FM_CHECKED fm_status fm_mean_create(fm_mean **out, const fm_network *network,
                                    const fm_kernels *kernels, fm_pool *pool, fm_error *error);
void fm_mean_destroy(fm_mean *mean);
FM_DEFINE_CLEANUP(fm_mean, fm_mean_destroy)

/* Borrows `model` until the end. No weight to come is over `largest`, nor their sum `total`. */
void fm_mean_start(fm_mean *mean, float *model, size_t largest, size_t total);

/* Adds all of `update`, or none of it and fills in `rejection`. */
void fm_mean_add(fm_mean *mean, fm_rejection *rejection, fm_bytes update, size_t weight);

/* Replaces the model by the mean. If nothing was added, it stays as it is. */
void fm_mean_finish(fm_mean *mean);

/* In place of fm_mean_finish: leaves the model as it is. */
void fm_mean_abandon(fm_mean *mean);

#endif
