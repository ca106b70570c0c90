/*
 * The way that memes take: through the aggregator, from node to node, or to shards. A route is a
 * pair of halves around those for networks, so it works with any algorithm that it does not refuse.
 */
#ifndef FM_ALGORITHMS_ROUTE_H
#define FM_ALGORITHMS_ROUTE_H

#include "algorithms/algorithm.h"

/* The hooks may be NULL. */
typedef struct fm_route {
    fm_kind kind;
    fm_halves halves;
    bool nodes_listen; /* other parties come to their offices */
    bool shards_dial;  /* each other */

    /* Adds to the algorithm's plan. The number of nodes may not be known yet. */
    void (*plan)(fm_experiment *experiment);

    /* Once it is: refuses what does not go with the route, and sets `shards` and `slots`. */
    fm_status (*settle)(fm_experiment *experiment, fm_error *error);

    /* Once the model is built: refuses what does not fit it, and sets the setup's `route`. */
    fm_status (*fit)(fm_setup *setup, fm_error *error);

    /* Adds lines about what is allowed, and likely a mistake. */
    fm_status (*warn)(fm_buffer *warnings, const fm_experiment *experiment, fm_error *error);
} fm_route;

extern const fm_family fm_route_family;
extern const fm_route fm_route_aggregator;

static inline const fm_route *fm_route_of(const fm_experiment *experiment)
{
    return (const fm_route *)experiment->route.kind;
}

/* Whether such a party, deployed, needs an address that the others can dial. */
static inline bool fm_route_listens(const fm_experiment *experiment, bool is_shard)
{
    return is_shard || fm_route_of(experiment)->nodes_listen;
}

#endif
