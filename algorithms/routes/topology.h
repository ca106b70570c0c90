/*
 * Who is whose neighbour. A graph is undirected and has no loops, and is a pure function of the
 * experiment and the round, so every node can work it out alone.
 */
#ifndef FM_ALGORITHMS_ROUTES_TOPOLOGY_H
#define FM_ALGORITHMS_ROUTES_TOPOLOGY_H

#include "algorithms/experiment.h"

enum {
    FM_FEW_NEIGHBOURS = 32
};

/* Of one node. Read them with fm_neighbour. */
typedef struct fm_neighbours {
    size_t node;
    size_t count;
    bool are_all;
    const uint32_t *listed; /* if they are neither all other nodes nor in `few` */
    uint32_t few[FM_FEW_NEIGHBOURS];
} fm_neighbours;

/* They come in rising order. */
static inline size_t fm_neighbour(const fm_neighbours *neighbours, size_t index)
{
    if (neighbours->are_all)
        return index + 1 + (index + 1 >= neighbours->node);
    return neighbours->listed ? neighbours->listed[index] : neighbours->few[index];
}

extern const fm_family fm_topology_family;

/* Once the number of nodes is known: checks, and draws a graph that has to be drawn as a whole. */
FM_CHECKED fm_status fm_topology_settle(fm_part topology, fm_experiment *experiment,
                                        fm_error *error);

/* Its time does not grow with the number of nodes. */
fm_neighbours fm_topology_neighbours(fm_part topology, const fm_experiment *experiment, size_t node,
                                     size_t round);

/* Whether each round has a graph of its own. */
bool fm_topology_is_fresh(fm_part topology);

/* Adds a line if the graph is the same in all rounds, and is not connected. */
FM_CHECKED fm_status fm_topology_warn(fm_buffer *warnings, fm_part topology, fm_error *error);

#endif
