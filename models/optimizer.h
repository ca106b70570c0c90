/* Optimisers, with the options and the arithmetic of their namesakes in torch.optim. */
#ifndef FM_MODELS_OPTIMIZER_H
#define FM_MODELS_OPTIMIZER_H

#include "base/options.h"
#include "models/kernels/kernels.h"

extern const fm_family fm_optimizer_family;

/* One optimiser at work on one model. It owns nothing. */
typedef struct fm_optimizer {
    fm_part part;
    const fm_kernels *kernels;
    float *weights; /* [size] */
    float *state;   /* [slots][size], zero at the start */
    size_t size;
    double rate;
    size_t step; /* the number of the step that is being taken, from 1 */
} fm_optimizer;

/* The floats of state that it keeps for each weight. */
size_t fm_optimizer_slots(fm_part part);

/* How far so many steps from a fresh start carry a weight whose gradient is 1, at a rate of 1. */
double fm_optimizer_reach(fm_part part, size_t steps);

/* Steps the `count` weights from `offset` on. Weights are independent, so any slicing will do. */
void fm_optimizer_apply(const fm_optimizer *optimizer, size_t offset, size_t count,
                        const float *gradient);

/* Whether a step is no more than: weights = keep * weights + scale * gradient. */
bool fm_optimizer_is_linear(const fm_optimizer *optimizer, float *keep, float *scale);

#endif
