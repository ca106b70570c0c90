/* Scores the global model on the test set, on all threads and to the same bits on any number. */
#ifndef FM_ALGORITHMS_REFEREE_H
#define FM_ALGORITHMS_REFEREE_H

#include "algorithms/desk.h"

/* Starts as {0}. */
typedef struct fm_referee {
    fm_aggregator_context context;
    fm_desk *desks;    /* one for each thread */
    fm_tally *tallies; /* one for each batch */
    size_t batches;
} fm_referee;

/* Borrows `weights`, and scores them as they are at the time. */
FM_CHECKED fm_status fm_referee_open(fm_referee *referee, fm_aggregator_context context,
                                     const float *weights, fm_error *error);
void fm_referee_cleanup(fm_referee *referee);

fm_score fm_referee_score(fm_referee *referee);

#endif
