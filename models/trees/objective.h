/*
 * The first and second derivatives of the loss, by each raw score of each row. The losses are
 * LightGBM's `binary`, `multiclass`, `regression` and `lambdarank`.
 */
#ifndef FM_MODELS_TREES_OBJECTIVE_H
#define FM_MODELS_TREES_OBJECTIVE_H

#include "models/trees/boosting.h"
#include "models/trees/sums.h"
#include "models/truth.h"

/* `slopes` are [outputs][rows], and `scores` [rows][outputs]. */
FM_CHECKED fm_status fm_slopes_find(fm_slope *slopes, const double *scores, const fm_truth *truth,
                                    const fm_boosting *settings, fm_error *error);

/* The greatest size of each; not finite if one of them is not. */
fm_slope fm_slopes_peak(const fm_slope *slopes, size_t rows);

#endif
