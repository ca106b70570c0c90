/*
 * Checks the way back against the way forward, by finite differences.
 *
 * Each tensor is moved along a few random directions, and the slope of the loss is compared with
 * what its gradient predicts. A direction moves every element at once, so an error in any of them
 * shows in proportion to its share of the gradient's norm.
 *
 * In floats, a step must be large to rise above rounding, and a large step crosses the kinks of
 * ReLU and max pooling. So those layers keep the branches that they took before the step, which
 * makes the loss smooth and leaves its gradient as it was.
 */
#ifndef FM_MODELS_CHECKGRAD_H
#define FM_MODELS_CHECKGRAD_H

#include "models/network.h"

/* A mismatch above this is a wrong gradient, and not rounding. */
#define FM_CHECKGRAD_TOLERANCE 1e-3

typedef struct fm_gradient_check {
    const fm_tensor *tensor;
    double norm;     /* of its gradient */
    double mismatch; /* as a share of that, or of the smallest norm that floats can measure here */
} fm_gradient_check;

typedef void fm_gradient_listener(void *context, const fm_gradient_check *check);

/* Reports each tensor that is trained, and returns FM_FAILED if any is past the tolerance. */
FM_CHECKED fm_status fm_checkgrad(const fm_network *network, const fm_kernels *kernels,
                                  const float *weights, size_t rows, uint64_t seed,
                                  fm_gradient_listener *listener, void *context, fm_error *error);

#endif
