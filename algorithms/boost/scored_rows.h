/* Some rows under a grove that grows: their bins, their raw scores, and what is true of them. */
#ifndef FM_ALGORITHMS_BOOST_SCORED_ROWS_H
#define FM_ALGORITHMS_BOOST_SCORED_ROWS_H

#include "algorithms/boost/boost.h"
#include "algorithms/boost/news.h"
#include "models/trees/scoreboard.h"

/* Starts as {0}, and is for the same rows throughout. */
typedef struct fm_scored_rows {
    fm_scoreboard board;
    fm_version followed;
    fm_truth truth;

    /* Copies for the truth, since a node's rows lie all over the data set: */
    fm_buffer labels;
    fm_buffer weights;
    fm_buffer queries;
} fm_scored_rows;

void fm_scored_rows_cleanup(fm_scored_rows *scored);

size_t fm_scored_rows_bytes(const fm_setup *setup, size_t rows);

/* Fills in the truth, if that is still to be done. */
FM_CHECKED fm_status fm_scored_rows_open(fm_scored_rows *scored, const fm_setup *setup,
                                         fm_rows rows, fm_error *error);

/* The same, and then brings the scores up to date. */
FM_CHECKED fm_status fm_scored_rows_follow(fm_scored_rows *scored, const fm_grove_copy *copy,
                                           const fm_setup *setup, fm_rows rows, fm_error *error);

/* Under the grove that it has followed. `score` has its model and split. */
FM_CHECKED fm_status fm_scored_rows_score(fm_score *score, const fm_scored_rows *scored,
                                          const fm_setup *setup, fm_error *error);

#endif
