/* Losses on a batch of logits. Each is a mean over the batch's rows. These structs never grow. */
#ifndef FEDMEME_LOSS_H
#define FEDMEME_LOSS_H

#include <fedmeme/api.h>

#include <stddef.h>
#include <stdint.h>

/* A value is standardised as (value - mean) / std. */
typedef struct fm_scale {
    double mean;
    double std;
} fm_scale;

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

/* Each is a class's number from 0, or in regression the bits of a float. */
typedef struct fm_labels {
    const uint32_t *of; /* [rows] */
    double mixed;       /* under mixup, the share of row `rows - 1 - i` in row `i`; at most 0.5 */
} fm_labels;

/* The first class with the largest logit. */
FM_API size_t fm_output_choice(const fm_output *output, size_t row);

/*
 * Sets the gradient to that of weight * CE(output, labels), or in regression the standardised
 * squared error. The second does so for one row.
 */
FM_API void fm_loss_supervise(const fm_output *output, fm_labels labels, double weight);
FM_API void fm_loss_supervise_row(const fm_output *output, fm_labels labels, double weight,
                                  size_t row);

/*
 * Adds the gradient of weight * T^2 * KL(teacher || student), with both softened by the
 * temperature T, and the teacher held constant. T^2 keeps its size as T changes (Hinton et al.,
 * 2015). In regression it is the squared difference of the two, and T has no part in it.
 */
FM_API void fm_loss_distill(const fm_output *student, const fm_output *teacher, double weight,
                            double temperature);

#endif
