/* How well a predictor does on labelled rows. */
#ifndef FM_ALGORITHMS_APPRAISAL_H
#define FM_ALGORITHMS_APPRAISAL_H

#include "algorithms/predictor.h"

/*
 * A new {"rows", "loss", "accuracy", "auc", "rmse", "ndcg", "k", "classes": [{"class", "rows",
 * "predicted", "precision", "recall"}, ...]} for the predictor's latest load. The measures go by
 * the rows' weights, and the classes' figures do not. What does not apply or is not finite is null.
 */
FM_CHECKED fm_status fm_appraise(json_t **out, fm_predictor *predictor, const fm_dataset *dataset,
                                 fm_error *error);

#endif
