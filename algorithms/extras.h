/* What nodes send besides their memes, their reports and numbers, on the way to their means. */
#ifndef FM_ALGORITHMS_EXTRAS_H
#define FM_ALGORITHMS_EXTRAS_H

#include "algorithms/algorithm.h"
#include "algorithms/mean.h"
#include "algorithms/update.h"

/* Starts as {0}. */
typedef struct fm_extras {
    const fm_experiment *experiment;
    fm_round round;
    fm_mean *reports; /* NULL if the plan has none */
    float *zeros;
    fm_buffer terms; /* each member's weighted numbers, to be added up in the members' order */
    size_t weight;
    size_t count;
} fm_extras;

FM_CHECKED fm_status fm_extras_open(fm_extras *extras, fm_aggregator_context context,
                                    fm_error *error);
void fm_extras_cleanup(fm_extras *extras);

/* These follow their namesakes in merge.h. `factor` is the algorithm's, for fm_merge_add. */
FM_CHECKED fm_status fm_extras_start(fm_extras *extras, const fm_round *round, fm_error *error);
bool fm_extras_admit(double *factor, fm_extras *extras, fm_rejection *rejection,
                     const fm_update *update);
void fm_extras_add(fm_extras *extras, size_t place, const fm_update *update);
void fm_extras_count(fm_extras *extras, size_t place, const double *numbers);
void fm_extras_absorb(fm_extras *extras, fm_reader *sums);
fm_outcome fm_extras_finish(const fm_extras *extras);

#endif
