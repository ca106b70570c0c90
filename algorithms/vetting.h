/* The engine trusts its tables. So a table from outside is checked once, before it joins them. */
#ifndef FM_ALGORITHMS_VETTING_H
#define FM_ALGORITHMS_VETTING_H

#include "base/error.h"

#include <fedmeme/algorithm.h>

/* All but its plan, which depends on an experiment's settings (combination.h). */
FM_CHECKED fm_status fm_vet_algorithm(const fm_algorithm *algorithm, fm_error *error);

#endif
