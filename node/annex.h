/*
 * Shards inside another daemon's process. Each is a daemon like any other, on a thread and with a
 * state folder of its own, and has the name and the certificate of the one that it lodges with.
 * They stand and fall together: if one fails, that daemon is told to stop.
 */
#ifndef FM_NODE_ANNEX_H
#define FM_NODE_ANNEX_H

#include "node/daemon.h"

typedef struct fm_annex fm_annex;

/* Tries the address and the certificate, ahead of any run. */
FM_CHECKED fm_status fm_annex_check(const fm_node_daemon_options *common, fm_error *error);

/*
 * Starts `count` shards, which may be none. The Kth has the folder inner-K in that of `common`, and
 * if it listens at a path, ".K" after that. What `common` points to is borrowed.
 */
FM_CHECKED fm_status fm_annex_create(fm_annex **out, const fm_node_daemon_options *common,
                                     size_t count, fm_error *error);

/* Stops them, and waits for that. */
void fm_annex_destroy(fm_annex *annex);
FM_DEFINE_CLEANUP(fm_annex, fm_annex_destroy)

/* For the other daemon: the stop of `common`, or 1 after a failure. */
const atomic_int *fm_annex_stop(const fm_annex *annex);

/* Until all have ended by themselves, or the stop comes. */
FM_CHECKED fm_status fm_annex_await(fm_annex *annex, fm_error *error);

/* The other daemon's `outcome`; but if it was stopped by a shard's failure, that. */
FM_CHECKED fm_status fm_annex_outcome(fm_annex *annex, fm_status outcome, fm_error *error);

#endif
