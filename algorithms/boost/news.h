/*
 * How a node's copy of the grove keeps up. Each task opens with news, which is mostly empty:
 *
 *     the fm_version that the node is taken to have, u64 count, so many bytes to add to that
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

/*
 * A grove up to the end of its bins or of a tree; {0} for none of it. Each fingerprint is made of
 * the one before and the bytes since, so a round costs the same however many went before it. Sent
 * as it lies.
 */
typedef struct fm_version {
    uint64_t size;
    uint64_t fingerprint;
} fm_version;

/* A grove with its own bytes. Starts as {0}, and a failure spoils it. */
typedef struct fm_grove_copy {
    fm_buffer bytes;
    fm_grove grove;
    fm_version version;
    fm_buffer history; /* of fm_version: all that it has grown through, rising */
} fm_grove_copy;

void fm_grove_copy_cleanup(fm_grove_copy *copy);

bool fm_grove_copy_has(const fm_grove_copy *copy, fm_version version);

/* Goes back to a version that it has, and adds `more`: whole rounds, or from none a whole grove. */
FM_CHECKED fm_status fm_grove_copy_grow(fm_grove_copy *copy, fm_version from, fm_bytes more,
                                        fm_error *error);

FM_CHECKED fm_status fm_grove_copy_assign(fm_grove_copy *copy, fm_bytes grove, fm_error *error);

/* For those who have `known`. */
void fm_put_news(fm_buffer *task, const fm_grove_copy *copy, fm_version known);
FM_CHECKED fm_status fm_get_news(bool *is_enough, fm_grove_copy *copy, fm_reader *task,
                                 fm_error *error);

#endif
