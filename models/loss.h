/* Losses on a batch of logits. Each is a mean over the batch's rows. */
#ifndef FM_MODELS_LOSS_H
#define FM_MODELS_LOSS_H

#include "base/memory.h"
#include "base/score.h"

/* A model's answer to a batch. The arrays are [classes][rows]. */
typedef struct fm_output {
    size_t classes;
    size_t rows;
    const float *logits;
    float *probabilities;
    float *gradient; /* of the loss, with respect to the logits */
} fm_output;

/* Sums over rows. */
typedef struct fm_tally {
    double loss; /* cross-entropy */
    size_t correct;
    size_t rows;
} fm_tally;

void fm_tally_add(fm_tally *tally, fm_tally more);
fm_score fm_tally_score(fm_tally tally, fm_role model, fm_split split);

/* Fills in the probabilities, and adds the batch to `tally`. Comes before the functions below. */
void fm_loss_observe(fm_tally *tally, const fm_output *output, const uint32_t *labels);

/* Sets the gradient to that of weight * CE(output, labels). */
void fm_loss_cross_entropy(const fm_output *output, const uint32_t *labels, double weight);

/*
 * Adds the gradient of weight * T^2 * KL(teacher || student), with both softened by the
 * temperature T, and the teacher held constant. T^2 keeps its size as T changes (Hinton et al.,
 * 2015).
 */
void fm_loss_distill(const fm_output *student, const fm_output *teacher, double weight,
                     double temperature);

#endif
