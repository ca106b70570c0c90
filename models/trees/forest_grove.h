/* From the bins that trees are learnt in to the thresholds that they are used with. */
#ifndef FM_MODELS_TREES_FOREST_GROVE_H
#define FM_MODELS_TREES_FOREST_GROVE_H

#include "models/trees/forest.h"

/*
 * A prepared forest that gives each row the very scores that its bins get from `grove`, with the
 * same numbers for the leaves. The starts go into the first round's trees. `rate` is only noted.
 */
FM_CHECKED fm_status fm_forest_from_grove(fm_forest *forest, const fm_grove *grove, fm_goal goal,
                                          double rate, fm_error *error);

#endif
