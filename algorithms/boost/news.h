/*
 * How a node's copy of the grove keeps up. Each task opens with news, which is mostly empty:
 *
 *     fm_version of the grove, u64 count, its last so many bytes
 *
 * Each answer opens with a u8 that says whether that was enough. If not, the node's own version is
 * all that follows, and it is asked again with what it lacks.
 */
#ifndef FM_ALGORITHMS_BOOST_NEWS_H
#define FM_ALGORITHMS_BOOST_NEWS_H

#include "models/trees/grove.h"

enum {
    FM_BEHIND = 0,
    FM_UP_TO_DATE = 1,
};

/* Sent as it lies. */
typedef struct fm_version {
    uint64_t size;
    uint64_t fingerprint;
} fm_version;

/* A grove with its own bytes. Starts as {0}. */
typedef struct fm_copy {
    fm_buffer bytes;
    fm_grove grove;
    fm_version version;
} fm_copy;

/* Call after each change to the bytes. */
FM_CHECKED fm_status fm_copy_settle(fm_copy *copy, fm_error *error);

FM_CHECKED fm_status fm_copy_assign(fm_copy *copy, fm_bytes grove, fm_error *error);

/* How many of its bytes one has who has `version`: all of those, or none. */
size_t fm_copy_known(const fm_copy *copy, fm_version version);

/* For those who know so many bytes. */
void fm_put_news(fm_buffer *task, const fm_copy *copy, size_t known);
FM_CHECKED fm_status fm_get_news(bool *is_enough, fm_copy *copy, fm_reader *task, fm_error *error);

#endif
