/*
 * Gossip (Lian et al., arXiv 1705.09056; the weights are from Xiao and Boyd, 2004). In a round each
 * node trains its own meme x and posts it, and then mixes it with those of its neighbours:
 *
 *     x_i += sum over j of (x_j - x_i) / (1 + max(degree of i, degree of j))
 *
 * A neighbour that is absent or unsound has no term, so its weight stays with the node.
 *
 * The task of mixing has a bit for each node, from the lowest on, set for those that have trained;
 * or nothing if all have. Its update is the f64 sum of |x_j - x_i|^2, the u32 number of its terms,
 * and complaints.
 */
#ifndef FM_ALGORITHMS_ROUTES_GOSSIP_H
#define FM_ALGORITHMS_ROUTES_GOSSIP_H

#include "algorithms/route.h"
#include "algorithms/routes/onlooker.h"
#include "algorithms/routes/topology.h"

enum {
    FM_TASK_MIX = FM_TASK_SHOW + 1
};

typedef enum fm_gossip_start {
    FM_START_ALIKE = 1,
    FM_START_APART,
} fm_gossip_start;

typedef struct fm_gossip_settings {
    fm_part topology;
    fm_gossip_start start;
} fm_gossip_settings;

extern const fm_route fm_route_gossip;
extern const fm_node_half fm_gossip_node;

static inline const fm_gossip_settings *fm_gossip_of(const fm_experiment *experiment)
{
    return experiment->route.settings;
}

static inline fm_neighbours fm_gossip_neighbours(const fm_experiment *experiment, size_t node,
                                                 size_t round)
{
    return fm_topology_neighbours(fm_gossip_of(experiment)->topology, experiment, node, round);
}

static inline size_t fm_gossip_roll_bytes(const fm_experiment *experiment)
{
    return experiment->nodes / 8 + 1;
}

static inline bool fm_gossip_roll_has(fm_bytes roll, size_t node)
{
    return roll.size == 0 || (((const uint8_t *)roll.data)[node / 8] >> node % 8 & 1);
}

#endif
