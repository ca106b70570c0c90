/* The folder where fetched files are kept, and turns at writing to it. */
#ifndef FM_DATA_DOWNLOADS_CACHE_H
#define FM_DATA_DOWNLOADS_CACHE_H

#include "base/bytes.h"
#include "data/fetcher.h"

/* Replaces `path` with that of `name` in $XDG_CACHE_HOME/fedmeme, or else in ~/.cache/fedmeme. */
FM_CHECKED fm_status fm_cache_path(fm_buffer *path, const char *name, fm_error *error);

/* The right to write a file, held as a lock on PATH.lock. Starts as {0}. */
typedef struct fm_turn {
    fm_buffer lock_path;
    int lock;
    bool held;
} fm_turn;

/* Makes the folders above `path`, and waits while another process has the turn. */
FM_CHECKED fm_status fm_turn_take(fm_turn *turn, const char *path, const fm_fetcher *fetcher,
                                  fm_error *error);
void fm_turn_cleanup(fm_turn *turn);

#endif
