/* One thread's scratch for networks, and judging a model at it. For training, see course.h. */
#ifndef FM_ALGORITHMS_DESK_H
#define FM_ALGORITHMS_DESK_H

#include "algorithms/algorithm.h"
#include "algorithms/batch.h"
#include "algorithms/odds.h"
#include "algorithms/update.h"
#include "models/learner.h"

/* Starts as {0}, and grows to fit the largest task that it meets. */
typedef struct fm_desk {
    fm_batch batch;
    fm_learner local;
    fm_learner meme; /* also does the judging */
    fm_buffer meme_weights;
    fm_buffer meme_state;
    fm_buffer order;
    fm_buffer slices;
    fm_buffer report;
    fm_buffer outgoing; /* the shared part of a meme that has a private one */
    fm_buffer undo;     /* what the node remembered of its meme before this training */
    fm_packer packer;
    fm_odds odds;
} fm_desk;

void fm_desk_cleanup(fm_desk *desk);

/* The rows of one batch in judging: as many as suit the network, whatever the experiment says. */
size_t fm_desk_judging_rows(const fm_network *network);
size_t fm_desk_judging_bytes(const fm_setup *setup, const fm_network *network);

FM_CHECKED fm_status fm_desk_open_to_judge(fm_desk *desk, const fm_setup *setup,
                                           const fm_network *network, const float *weights,
                                           fm_error *error);

/* Judges the one batch of `rows` that starts at place `first`, and notes it in `odds`. */
fm_tally fm_desk_judge(fm_desk *desk, const fm_odds *odds, fm_rows rows, size_t first);

#endif
