/*
 * SHAP values of a forest's raw scores: those of TreeSHAP (Lundberg et al., 2018), in which a
 * column that is left out sends a row both ways, by the shares of the training rows.
 */
#ifndef FM_MODELS_TREES_FOREST_SHAP_H
#define FM_MODELS_TREES_FOREST_SHAP_H

#include "models/trees/forest.h"

/* It belongs to one thread. */
typedef struct fm_shap fm_shap;

/* Borrows `forest`. Refuses one without counts, or too deep to explain. */
FM_CHECKED fm_status fm_shap_create(fm_shap **out, const fm_forest *forest, fm_error *error);
void fm_shap_destroy(fm_shap *shap);
FM_DEFINE_CLEANUP(fm_shap, fm_shap_destroy)

/* Fills [outputs][columns + 1]. The last is the expected score, and all add up to the row's. */
void fm_shap_explain(double *contributions, fm_shap *shap, const float *row);

#endif
