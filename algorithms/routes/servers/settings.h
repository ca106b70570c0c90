/*
 * The routes with shards. Under `servers` each shard holds a slice of the one model (Dean et al.,
 * "Large Scale Distributed Deep Networks"). Under `hogwild` each holds a whole replica for its
 * group of workers, and owns a slice. They share their halves, and differ in their layout.h.
 */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_SETTINGS_H
#define FM_ALGORITHMS_ROUTES_SERVERS_SETTINGS_H

#include "algorithms/route.h"

extern const fm_route fm_route_servers;
extern const fm_route fm_route_hogwild;

extern const fm_aggregator_half fm_servers_aggregator;
extern const fm_node_half fm_servers_node;

typedef enum fm_deltas {
    FM_MEAN_OF_DELTAS = 1,
    FM_SUM_OF_DELTAS,
} fm_deltas;

typedef struct fm_hogwild {
    size_t groups;
    size_t budget; /* bytes for each round; 0 for no limit */
    fm_deltas deltas;
} fm_hogwild;

/* NULL on another route. */
static inline const fm_hogwild *fm_hogwild_of(const fm_experiment *experiment)
{
    return fm_route_of(experiment) == &fm_route_hogwild ? experiment->route.settings : NULL;
}

/* Refuses what no shard can do, and sets the experiment's `shards` and `slots`. */
FM_CHECKED fm_status fm_servers_settle(fm_experiment *experiment, size_t shards, fm_error *error);

#endif
