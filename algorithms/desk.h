/* One thread's scratch for networks, and the two things done at it: training and judging. */
#ifndef FM_ALGORITHMS_DESK_H
#define FM_ALGORITHMS_DESK_H

#include "algorithms/algorithm.h"
#include "algorithms/batch.h"
#include "models/learner.h"

/* Starts as {0}, and grows to fit the largest task that it meets. */
typedef struct fm_desk {
    fm_batch batch;
    fm_learner local;
    fm_learner meme; /* also does the judging */
    fm_buffer meme_weights;
    fm_buffer meme_state;
    fm_buffer order;
} fm_desk;

void fm_desk_cleanup(fm_desk *desk);

/* The rows of one batch in training, and the steps of the whole of `work`. */
size_t fm_desk_batch_rows(const fm_work *work);
size_t fm_desk_steps(const fm_work *work);

/*
 * The training loop: steps `first` to `end` - 1 of `work`, on the learners that its algorithm has,
 * which the caller has opened. A step depends only on its number, so the loop can stop and go on.
 */
FM_CHECKED fm_status fm_desk_train(fm_desk *desk, const fm_work *work, size_t first, size_t end,
                                   fm_error *error);

/* The rows of one batch in judging: as many as suit the network, whatever the experiment says. */
size_t fm_desk_judging_rows(const fm_network *network);
size_t fm_desk_judging_bytes(const fm_setup *setup, const fm_network *network);

FM_CHECKED fm_status fm_desk_open_to_judge(fm_desk *desk, const fm_setup *setup,
                                           const fm_network *network, const float *weights,
                                           fm_error *error);

/* Judges the one batch of `rows` that starts at place `first`. */
fm_tally fm_desk_judge(fm_desk *desk, fm_rows rows, size_t first);

#endif
