/*
 * The post between ranks. Every box is kept by the rank of its writer, whatever its office, so
 * sending never leaves a rank. Fetching from another rank's box is a call straight to that rank.
 *
 * What a shard puts up at its own office is for all nodes, and a rank fetches it once an exchange:
 * a task reads only what an earlier exchange has sent. Thread-safe.
 */
#ifndef FM_SIM_RANKS_FORWARDING_H
#define FM_SIM_RANKS_FORWARDING_H

#include "algorithms/post.h"
#include "sim/ranks/cluster.h"
#include "sim/ranks/slices.h"

typedef struct fm_forwarding fm_forwarding;

/* Borrows its arguments. `own` has this rank's boxes. */
FM_CHECKED fm_status fm_forwarding_create(fm_forwarding **out, fm_cluster *cluster,
                                          const fm_slices *slices, fm_post own, fm_error *error);
void fm_forwarding_destroy(fm_forwarding *forwarding);

fm_post fm_forwarding_post(fm_forwarding *forwarding);

/* Before tasks that may be of a new exchange. */
void fm_forwarding_forget(fm_forwarding *forwarding);

/* Answers a FETCH. */
FM_CHECKED fm_status fm_forwarding_serve(const fm_forwarding *forwarding, const fm_packet *call,
                                         fm_error *error);

#endif
