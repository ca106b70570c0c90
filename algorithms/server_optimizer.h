/* What the aggregator makes of a round's step. Running statistics never come here. */
#ifndef FM_ALGORITHMS_SERVER_OPTIMIZER_H
#define FM_ALGORITHMS_SERVER_OPTIMIZER_H

#include "base/options.h"

extern const fm_family fm_server_optimizer_family;

/* The floats of state that it keeps for each weight. */
size_t fm_server_optimizer_slots(fm_part part);

/* Fills new state, which is [slots][size]. */
void fm_server_optimizer_start(fm_part part, float *state, size_t size);

/* Turns `count` values of the step into the move. `state` points at theirs in the first slot. */
void fm_server_optimizer_apply(fm_part part, double *step, size_t count, float *state, size_t size);

/* Whether the move is always the step. */
bool fm_server_optimizer_is_plain(fm_part part);

#endif
