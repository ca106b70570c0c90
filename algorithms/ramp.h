/* A setting that is either a number, or moves in a line over the first rounds. */
#ifndef FM_ALGORITHMS_RAMP_H
#define FM_ALGORITHMS_RAMP_H

#include "base/options.h"

typedef struct fm_ramp {
    double from;
    double to;
    size_t rounds; /* 0 for a plain number */
} fm_ramp;

/* From a share between 0 and 1, or {"from", "to", "rounds"}. */
extern const fm_type fm_type_ramp;
extern const fm_option fm_ramp_options[];

/* Its value in the round that follows `finished` rounds. */
double fm_ramp_at(const fm_ramp *ramp, size_t finished);

#endif
