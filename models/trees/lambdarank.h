/*
 * LambdaRank (Burges, 2010). Each pair of a query's rows that differ in relevance pulls apart, by
 * the logistic loss of their order times what swapping them would change of the query's NDCG.
 */
#ifndef FM_MODELS_TREES_LAMBDARANK_H
#define FM_MODELS_TREES_LAMBDARANK_H

#include "models/trees/objective.h"

FM_CHECKED fm_status fm_lambdarank_slopes(fm_slope *slopes, const double *scores,
                                          const fm_truth *truth, const fm_boosting *settings,
                                          fm_error *error);

#endif
