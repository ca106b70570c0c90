/*
 * Keys that are set, and that the rest of the experiment leaves without effect. They are not
 * refused (combination.h), so that one file serves several algorithms, models or data sets.
 */
#ifndef FM_ALGORITHMS_IDLE_KEYS_H
#define FM_ALGORITHMS_IDLE_KEYS_H

#include "algorithms/experiment.h"

/* Adds a line for each. A key that has its default is not set: a recorded config has them all. */
FM_CHECKED fm_status fm_idle_keys_warn(fm_buffer *warnings, const fm_experiment *experiment,
                                       const fm_data *data, fm_error *error);

#endif
