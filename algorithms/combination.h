/* Refuses parts of an experiment that are each fine, and have no meaning together. */
#ifndef FM_ALGORITHMS_COMBINATION_H
#define FM_ALGORITHMS_COMBINATION_H

#include "algorithms/experiment.h"

FM_CHECKED fm_status fm_combination_check(const fm_experiment *experiment, fm_error *error);

/* What depends on the number of nodes, once that is known. */
FM_CHECKED fm_status fm_combination_check_nodes(const fm_experiment *experiment, fm_error *error);

#endif
