/* Some rows in their bins, and their raw scores under a grove that grows. */
#ifndef FM_MODELS_TREES_SCOREBOARD_H
#define FM_MODELS_TREES_SCOREBOARD_H

#include "models/trees/placement.h"

/* Starts as {0}, and is for the same inputs throughout. */
typedef struct fm_scoreboard {
    fm_binned binned;
    fm_placement placement; /* anyone may use it between calls, which can save the next work */
    fm_buffer scores;       /* of double: [rows][outputs] */

    /* Of the grove that it has followed: */
    size_t size; /* set it to 0 to follow another */
    size_t trees;
} fm_scoreboard;

void fm_scoreboard_cleanup(fm_scoreboard *board);

/* Adds the trees that are new. */
FM_CHECKED fm_status fm_scoreboard_follow(fm_scoreboard *board, const fm_grove *grove,
                                          const fm_inputs *inputs, fm_error *error);

size_t fm_scoreboard_bytes(size_t rows, fm_grove_head head);

#endif
