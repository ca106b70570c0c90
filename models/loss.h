/* Losses on a batch of logits. Each is a mean over the batch's rows. */
#ifndef FM_MODELS_LOSS_H
#define FM_MODELS_LOSS_H

#include "base/scale.h"
#include "base/score.h"

/*
 * A model's answer to a batch. The arrays are [classes][rows]. A model with one output regresses:
 * its logit is the standardised label, and its "probability" is that in the label's own units.
 */
typedef struct fm_output {
    size_t classes;
    size_t rows;
    const float *logits;
    float *probabilities;
    float *gradient; /* of the loss, with respect to the logits */
    fm_scale target; /* in regression */
} fm_output;

static inline bool fm_output_regresses(const fm_output *output)
{
    return output->classes == 1;
}

/* Sums over rows. */
typedef struct fm_tally {
    double loss; /* cross-entropy, or squared error */
    size_t correct;
    size_t rows;
    bool regression;
} fm_tally;

void fm_tally_add(fm_tally *tally, fm_tally more);
fm_score fm_tally_score(fm_tally tally, fm_role model, fm_split split);

/* Fills in the probabilities, and adds the batch to `tally`. Comes before the functions below. */
void fm_loss_observe(fm_tally *tally, const fm_output *output, const uint32_t *labels);

/*
 * Sets the gradient to that of weight * CE(output, labels), or in regression the standardised
 * squared error.
 */
void fm_loss_supervise(const fm_output *output, const uint32_t *labels, double weight);

/*
 * Adds the gradient of weight * T^2 * KL(teacher || student), with both softened by the
 * temperature T, and the teacher held constant. T^2 keeps its size as T changes (Hinton et al.,
 * 2015). In regression it is the squared difference of the two, and T has no part in it.
 */
void fm_loss_distill(const fm_output *student, const fm_output *teacher, double weight,
                     double temperature);

#endif
