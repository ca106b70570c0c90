/* From logits to probabilities and scores. The gradients of losses are in fedmeme/loss.h. */
#ifndef FM_MODELS_LOSS_H
#define FM_MODELS_LOSS_H

#include "base/scale.h"
#include "base/score.h"

static inline bool fm_output_regresses(const fm_output *output)
{
    return output->classes == 1;
}

/* With two classes: the log odds of the second. */
static inline double fm_output_odds(const fm_output *output, size_t row)
{
    return (double)output->logits[output->rows + row] - output->logits[row];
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

/* Fills in the probabilities, and adds the batch to `tally`. Comes before any gradient. */
void fm_loss_observe(fm_tally *tally, const fm_output *output, const uint32_t *labels);

#endif
