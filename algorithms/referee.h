/*
 * Scores and hashes the global model of a half for networks. It scores on all threads, and to the
 * same bits on any number.
 */
#ifndef FM_ALGORITHMS_REFEREE_H
#define FM_ALGORITHMS_REFEREE_H

#include "algorithms/desk.h"

/* Starts as {0}. It comes first in its half's struct, so that two of its functions are hooks. */
typedef struct fm_referee {
    fm_aggregator_context context;
    const float *global;

    /* Empty if a part of the model stays on the nodes: */
    fm_desk *desks;    /* one for each thread */
    fm_tally *tallies; /* one for each batch */
    size_t batches;
    fm_odds odds;
} fm_referee;

/* Borrows `global`, which is in the shared layout, and takes it as it is at the time. */
FM_CHECKED fm_status fm_referee_open(fm_referee *referee, fm_aggregator_context context,
                                     const float *global, fm_error *error);
void fm_referee_cleanup(fm_referee *referee);

size_t fm_referee_bytes(const fm_setup *setup, size_t threads);

/* For an fm_aggregator_half. */
FM_CHECKED fm_status fm_referee_test(void *half, fm_score *score, fm_error *error);
FM_CHECKED fm_status fm_referee_hash(void *half, fm_digest *digest, fm_error *error);

#endif
