/*
 * Shards inside another daemon's process. Each is a daemon like any other, on a thread and with a
 * state folder of its own, and has the name and the certificate of the one that it is in.
 * They stand and fall together: if one fails, that daemon is told to stop.
 */
#ifndef FM_NODE_INNER_SHARDS_H
#define FM_NODE_INNER_SHARDS_H

#include "node/daemon.h"

typedef struct fm_inner_shards fm_inner_shards;

/* Tries the address and the certificate, ahead of any run. */
FM_CHECKED fm_status fm_inner_shards_check(const fm_node_daemon_options *common, fm_error *error);

/*
 * Starts `count` shards, which may be none. The Kth has the folder inner-K in that of `common`, and
 * if it listens at a path, ".K" after that. What `common` points to is borrowed.
 */
FM_CHECKED fm_status fm_inner_shards_create(fm_inner_shards **out,
                                            const fm_node_daemon_options *common, size_t count,
                                            fm_error *error);

/* Stops them, and waits for that. */
void fm_inner_shards_destroy(fm_inner_shards *inner);
FM_DEFINE_CLEANUP(fm_inner_shards, fm_inner_shards_destroy)

/* For the other daemon: the stop of `common`, or 1 after a failure. */
const atomic_int *fm_inner_shards_stop(const fm_inner_shards *inner);

/* Until all have ended by themselves, or the stop comes. */
FM_CHECKED fm_status fm_inner_shards_await(fm_inner_shards *inner, fm_error *error);

/* The other daemon's `outcome`; but if it was stopped by a shard's failure, that. */
FM_CHECKED fm_status fm_inner_shards_outcome(fm_inner_shards *inner, fm_status outcome,
                                             fm_error *error);

#endif
