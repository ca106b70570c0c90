/*
 * The relay: one meme goes from node to node, and is never averaged. A round has an exchange for
 * each of its nodes, in which that fetches the meme, trains it and posts it.
 *
 * A task is the trail: the last few nodes that had the meme, latest first, each as u32 node and u32
 * round. The node takes the first meme that it can get and finds sound, so a holder that has died
 * or has spoilt it costs only its own turn. Node 0 stands for the first weights. The update is the
 * u8 place in the trail that the meme came from, and complaints.
 */
#ifndef FM_ALGORITHMS_ROUTES_RELAY_H
#define FM_ALGORITHMS_ROUTES_RELAY_H

#include "algorithms/route.h"

enum {
    FM_TRAIL_LENGTH = 4
};

typedef struct fm_holder {
    uint32_t node;
    uint32_t round;
} fm_holder;

typedef struct fm_trail {
    size_t count;
    fm_holder holders[FM_TRAIL_LENGTH];
} fm_trail;

static inline fm_bytes fm_trail_bytes(const fm_trail *trail)
{
    return (fm_bytes){trail->holders, trail->count * sizeof(fm_holder)};
}

/* False if `bytes` are not a trail through the experiment's nodes. */
bool fm_trail_read(fm_trail *trail, fm_bytes bytes, const fm_experiment *experiment);

/* From the aggregator's state: the node that had the meme last; 0 if there is none, or no relay. */
size_t fm_relay_holder(const fm_state *state, const fm_experiment *experiment);

extern const fm_route fm_route_relay;
extern const fm_node_half fm_relay_node;

#endif
