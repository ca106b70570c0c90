/* How well raw scores fit the truth, by the measures of LightGBM. */
#ifndef FM_MODELS_MEASURE_H
#define FM_MODELS_MEASURE_H

#include "base/score.h"
#include "models/truth.h"

/*
 * Fills all of `score` but its model and split. `raw` is [rows][outputs].
 *
 *     two classes     log loss, accuracy, and AUC, in which a tie counts half
 *     more classes    log loss and accuracy; the first of equal logits is the answer
 *     regression      squared error
 *     ranking         NDCG of the first `k` rows of each query; rows that tie keep their order
 *
 * A `k` of 0 leaves out AUC and NDCG, which need sorting. All else is NaN too, as is the AUC of
 * rows of one class, and every measure if no row has weight or a raw score is NaN.
 *
 * No probability counts as less than 1e-15. A relevance r gains 2^r - 1, which at place p from 1 is
 * divided by log2(1 + p). A query weighs the mean of its rows, and without a relevant row scores 1.
 */
FM_CHECKED fm_status fm_measure(fm_score *score, const double *raw, const fm_truth *truth, size_t k,
                                fm_error *error);

/* Sets only the AUC, if there is one. It takes so many bytes while it sorts. */
FM_CHECKED fm_status fm_measure_auc(fm_score *score, const double *raw, const fm_truth *truth,
                                    fm_error *error);
size_t fm_measure_auc_bytes(size_t rows);

#endif
