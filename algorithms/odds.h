/*
 * What a network of two classes has answered to each of some rows. Unlike loss and accuracy, their
 * AUC is no sum over batches. With any other network these functions do nothing.
 */
#ifndef FM_ALGORITHMS_ODDS_H
#define FM_ALGORITHMS_ODDS_H

#include "algorithms/setup.h"
#include "models/loss.h"

/* Starts as {0}. */
typedef struct fm_odds {
    size_t rows;
    fm_buffer values; /* of double: the log odds of the second class */
    fm_buffer labels; /* of uint32_t */
} fm_odds;

/* At the most, which is while they are sorted. */
size_t fm_odds_bytes(const fm_setup *setup, size_t rows);

FM_CHECKED fm_status fm_odds_open(fm_odds *odds, const fm_setup *setup, size_t rows,
                                  fm_error *error);
void fm_odds_cleanup(fm_odds *odds);

/* Keeps the answers to the batch that starts at place `first`. Threads may each note their own. */
void fm_odds_note(const fm_odds *odds, size_t first, const fm_output *output,
                  const uint32_t *labels);

/* Once all rows are noted, adds their AUC to their score, unless the model has diverged. */
FM_CHECKED fm_status fm_odds_measure(fm_score *score, const fm_odds *odds, fm_error *error);

#endif
