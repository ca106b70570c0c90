/* Some rows under a grove that grows: their bins, their raw scores, and what is true of them. */
#ifndef FM_ALGORITHMS_BOOST_PATCH_H
#define FM_ALGORITHMS_BOOST_PATCH_H

#include "algorithms/boost/boost.h"
#include "algorithms/boost/news.h"
#include "models/trees/scoreboard.h"

/* Starts as {0}, and is for the same rows throughout. */
typedef struct fm_patch {
    fm_scoreboard board;
    fm_version followed;
    fm_truth truth;

    /* Copies for the truth, since a node's rows lie all over the data set: */
    fm_buffer labels;
    fm_buffer weights;
    fm_buffer queries;
} fm_patch;

void fm_patch_cleanup(fm_patch *patch);

size_t fm_patch_bytes(const fm_setup *setup, size_t rows);

/* Fills in the truth, if that is still to be done. */
FM_CHECKED fm_status fm_patch_open(fm_patch *patch, const fm_setup *setup, fm_rows rows,
                                   fm_error *error);

/* The same, and then brings the scores up to date. */
FM_CHECKED fm_status fm_patch_follow(fm_patch *patch, const fm_copy *copy, const fm_setup *setup,
                                     fm_rows rows, fm_error *error);

/* Under the grove that it has followed. `score` has its model and split. */
FM_CHECKED fm_status fm_patch_score(fm_score *score, const fm_patch *patch, const fm_setup *setup,
                                    fm_error *error);

#endif
