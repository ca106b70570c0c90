/*
 * What a node or the aggregator remembers from task to task: a few named runs of bytes.
 *
 * State machines read and edit it in memory. Whoever runs them pages it and checkpoints it, and
 * needs to know nothing about what is inside.
 */
#ifndef FM_BASE_STATE_H
#define FM_BASE_STATE_H

#include "base/bytes.h"

/* The parts that `export` looks for. While "best" is empty, the best model is the current one. */
#define FM_STATE_MODEL "model"
#define FM_STATE_BEST "best"
#define FM_STATE_TUNED "tuned"
#define FM_STATE_AS_OF "as_of"   /* the u64 round of "model", where that may lag the checkpoint */
#define FM_STATE_SHARED "shared" /* a meme that its node keeps beside a local model */

enum {
    FM_STATE_PARTS = 10,

    /*
     * States are saved by number: the aggregator's as 0, then the parties', from here the
     * aggregator's annexes, and from twice this the letters of a simulation.
     */
    FM_FIRST_ANNEX = 1 << 30,
};

typedef struct fm_state_part {
    char name[16];
    fm_buffer contents;
    bool changed; /* since it was last saved */
} fm_state_part;

/* What only saves work. It is never saved, and may be gone by the next task. */
typedef struct fm_cache {
    void *contents;
    void (*destroy)(void *contents);
} fm_cache;

/* Starts as {0}. */
typedef struct fm_state {
    size_t count;
    fm_state_part parts[FM_STATE_PARTS];
    fm_cache cache;
} fm_state;

/* Empty if there is no such part. */
fm_bytes fm_state_read(const fm_state *state, const char *name);

/* Whether fm_state_edit could add a part of this name. */
bool fm_state_has_room(const fm_state *state, const char *name);

/* Adds the part if it is new, and marks it as changed. The pointer lasts as long as the state. */
fm_buffer *fm_state_edit(fm_state *state, const char *name);

/* Refuses a part that is not `size` bytes long: it was not written by this experiment. */
FM_CHECKED fm_status fm_state_expect(const fm_state *state, const char *name, size_t size,
                                     fm_error *error);

/* Edits a part of `count` floats, which are zeros if it is new. */
FM_CHECKED fm_status fm_state_floats(float **floats, fm_state *state, const char *name,
                                     size_t count, fm_error *error);

/* A part that is one u64, which is 0 while there is no such part. */
size_t fm_state_count(const fm_state *state, const char *name);
FM_CHECKED fm_status fm_state_set_count(fm_state *state, const char *name, size_t count,
                                        fm_error *error);

/* Call when the current model is found to be the best, and before it changes while it still is. */
void fm_state_promote_model(fm_state *state);
FM_CHECKED fm_status fm_state_set_best_aside(fm_state *state, fm_error *error);

size_t fm_state_bytes(const fm_state *state);
size_t fm_state_unsaved_bytes(const fm_state *state);
void fm_state_mark_saved(fm_state *state);
void fm_state_cleanup(fm_state *state);

#endif
