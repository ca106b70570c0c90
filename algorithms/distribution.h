/* A setting that is either a number, or drawn at random. */
#ifndef FM_ALGORITHMS_DISTRIBUTION_H
#define FM_ALGORITHMS_DISTRIBUTION_H

#include "base/options.h"
#include "base/random.h"

typedef struct fm_distribution {
    fm_part law; /* without a kind for a plain number */
    double min;  /* what every draw is held between; both are the plain number */
    double max;
} fm_distribution;

extern const fm_family fm_distribution_family;

/* From a number in the option's range, or a kind of its family. */
extern const fm_type fm_type_distribution;

#define FM_DISTRIBUTION_OPTION(owner, field) \
    FM_OPTION(owner, field, distribution), FM_FAMILY(fm_distribution_family)

/* A plain 0 counts as unset. */
static inline bool fm_distribution_is_set(const fm_distribution *distribution)
{
    return distribution->max > 0;
}

/* Always in the option's range, however long the tail; 0 if it is unset. */
double fm_distribution_draw(const fm_distribution *distribution, fm_random random);

#endif
