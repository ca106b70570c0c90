/* One model at work on batches: it answers, keeps score, and if it has an optimiser, learns. */
#ifndef FM_MODELS_LEARNER_H
#define FM_MODELS_LEARNER_H

#include "models/loss.h"
#include "models/pass.h"

/* Belongs to a thread, starts as {0}, and serves one model after another with the same memory. */
typedef struct fm_learner {
    fm_output output; /* after fm_learner_forward; the caller's loss fills in its gradient */
    fm_tally tally;   /* since it was opened */
    fm_optimizer optimizer;

    fm_pass pass;
    double clip;
    fm_workspace workspace;
    fm_buffer probabilities;
    fm_buffer output_gradient;
    fm_buffer gradient;
} fm_learner;

void fm_learner_cleanup(fm_learner *learner);

/* For batches of up to `capacity` rows. Nothing after opening allocates. */
FM_CHECKED fm_status fm_learner_open_to_judge(fm_learner *learner, const fm_network *network,
                                              const fm_kernels *kernels, const float *weights,
                                              size_t capacity, fm_error *error);

/*
 * `optimizer.step` counts the steps taken so far. With a `clip` above 0, a gradient is scaled down
 * to that Euclidean norm, as by torch.nn.utils.clip_grad_norm_.
 */
FM_CHECKED fm_status fm_learner_open_to_train(fm_learner *learner, const fm_network *network,
                                              fm_optimizer optimizer, double clip, size_t capacity,
                                              fm_error *error);

/* `input` is [features][rows], and must last until the step. `random` is for dropout. */
void fm_learner_forward(fm_learner *learner, const float *input, const uint32_t *labels,
                        size_t rows, fm_random random);

void fm_learner_step(fm_learner *learner);

#endif
