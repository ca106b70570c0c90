/*
 * The post between ranks. Every box is kept by the rank of its writer, whatever its office, so
 * sending never leaves a rank. Fetching from another rank's box is a call straight to that rank.
 */
#ifndef FM_SIM_RANKS_FORWARDING_H
#define FM_SIM_RANKS_FORWARDING_H

#include "algorithms/post.h"
#include "sim/ranks/cluster.h"
#include "sim/ranks/slices.h"

/* All of it is borrowed. */
typedef struct fm_forwarding {
    fm_cluster *cluster;
    const fm_slices *slices;
    fm_post own; /* has this rank's boxes */
} fm_forwarding;

fm_post fm_forwarding_post(fm_forwarding *forwarding);

/* Answers a FETCH. */
FM_CHECKED fm_status fm_forwarding_serve(const fm_forwarding *forwarding, const fm_packet *call,
                                         fm_error *error);

#endif
