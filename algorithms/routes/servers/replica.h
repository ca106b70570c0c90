/*
 * How replicas reconcile, after the distributed Hogwild of Apache SINGA.
 *
 * A replica sends each slice's owner its total: the first weights, plus all that its own workers
 * have ever changed. The owner combines the latest totals of all groups and replies with that, to
 * which the replica adds what it has changed since. As a total replaces the one before, a letter
 * that comes twice, or from a round that was then run again, counts no delta twice and loses none.
 *
 * A replica writes to an owner again only when it has the reply, and letters are read only in a
 * later round than theirs. So none is replaced unread, and a simulation repeats.
 */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_REPLICA_H
#define FM_ALGORITHMS_ROUTES_SERVERS_REPLICA_H

#include "algorithms/routes/servers/shard.h"

size_t fm_replica_book_bytes(const fm_layout *layout, size_t shard);

/* The most that one replica's last totals and their replies take. */
size_t fm_replica_drain_bytes(const fm_layout *layout);

/* What each replica may have spent by the end of `round`, so that the budget also covers those. */
size_t fm_replica_allowance(const fm_setup *setup, size_t round);

/* Fills books of zeros, from the model. */
void fm_replica_start(const fm_shard *shard);

/* After a merge that started from `before`: reads and writes letters, and waits for none. */
FM_CHECKED fm_status fm_replica_reconcile(const fm_shard *shard, const float *before,
                                          fm_error *error);

/* The task flush, settle or adopt. Once all shards have done all three, the replicas agree. */
FM_CHECKED fm_status fm_replica_drain(const fm_shard *shard, fm_error *error);

/* Replaces what `out` holds with the portion that the shard owns, as the totals so far have it. */
FM_CHECKED fm_status fm_replica_combine(fm_buffer *out, const fm_shard *shard, fm_error *error);

#endif
