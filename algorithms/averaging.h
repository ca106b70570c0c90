/*
 * The two halves that the algorithms for networks share. A round has one exchange: each node trains
 * its local model, a copy of the global one (its meme), or both; and the memes are merged.
 */
#ifndef FM_ALGORITHMS_AVERAGING_H
#define FM_ALGORITHMS_AVERAGING_H

#include "algorithms/algorithm.h"

extern const fm_aggregator_half fm_averaging_aggregator;
extern const fm_node_half fm_averaging_node;

#endif
