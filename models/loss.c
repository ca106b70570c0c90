#include "models/loss.h"

#include "base/bits.h"
#include "models/denormals.h"

#include <math.h>

void fm_tally_add(fm_tally *tally, fm_tally more)
{
    tally->loss += more.loss;
    tally->correct += more.correct;
    tally->rows += more.rows;
    tally->regression |= more.regression;
}

fm_score fm_tally_score(fm_tally tally, fm_role model, fm_split split)
{
    /* A model that has diverged still has a largest logit, but no accuracy worth the name. */
    const double rows = tally.rows > 0 && isfinite(tally.loss) ? (double)tally.rows : NAN;
    fm_score score = fm_score_none(model, split);
    score.loss = tally.loss / rows;
    score.accuracy = tally.regression ? NAN : (double)tally.correct / rows;
    score.samples = tally.rows;
    return score;
}

size_t fm_output_choice(const fm_output *output, size_t row)
{
    const float *logits = output->logits + row;
    size_t best = 0;
    for (size_t label = 1; label < output->classes; label++)
        best = logits[label * output->rows] > logits[best * output->rows] ? label : best;
    return best;
}

static void observe_values(fm_tally *tally, const fm_output *output, const uint32_t *labels)
{
    for (size_t row = 0; row < output->rows; row++) {
        const double value = output->target.mean + output->target.std * output->logits[row];
        const double miss = value - fm_float_from_bits(labels[row]);
        output->probabilities[row] = (float)value;
        tally->loss += miss * miss;
    }
    tally->regression = true;
}

static void observe_classes(fm_tally *tally, const fm_output *output, const uint32_t *labels)
{
    const size_t rows = output->rows;
    const size_t end = output->classes * rows;

    for (size_t row = 0; row < rows; row++) {
        const size_t best = fm_output_choice(output, row);
        const float top = output->logits[best * rows + row];

        float sum = 0;
        for (size_t at = row; at < end; at += rows) {
            output->probabilities[at] = expf(output->logits[at] - top);
            sum += output->probabilities[at];
        }
        for (size_t at = row; at < end; at += rows)
            output->probabilities[at] /= sum;

        tally->loss += logf(sum) + (top - output->logits[labels[row] * rows + row]);
        tally->correct += best == labels[row];
    }
}

void fm_loss_observe(fm_tally *tally, const fm_output *output, const uint32_t *labels)
{
    FM_FLUSH_DENORMALS;
    (fm_output_regresses(output) ? observe_values : observe_classes)(tally, output, labels);
    tally->rows += output->rows;
}

static void supervise(const fm_output *output, fm_labels labels, double weight, size_t row)
{
    const size_t rows = output->rows;
    const float scale = (float)(weight / (double)rows);
    const uint32_t own = labels.of[row];
    const uint32_t other = labels.of[rows - 1 - row];

    if (fm_output_regresses(output)) {
        const double label =
            (1 - labels.mixed) * fm_float_from_bits(own) + labels.mixed * fm_float_from_bits(other);
        const double wanted = (label - output->target.mean) / output->target.std;
        output->gradient[row] = 2 * scale * (output->logits[row] - (float)wanted);
        return;
    }

    for (size_t at = row; at < output->classes * rows; at += rows)
        output->gradient[at] = scale * output->probabilities[at];
    output->gradient[own * rows + row] =
        scale * (output->probabilities[own * rows + row] - (float)(1 - labels.mixed));
    output->gradient[other * rows + row] -= scale * (float)labels.mixed;
}

void fm_loss_supervise(const fm_output *output, fm_labels labels, double weight)
{
    FM_FLUSH_DENORMALS;
    for (size_t row = 0; row < output->rows; row++)
        supervise(output, labels, weight, row);
}

void fm_loss_supervise_row(const fm_output *output, fm_labels labels, double weight, size_t row)
{
    FM_ASSERT(row < output->rows);
    FM_FLUSH_DENORMALS;
    supervise(output, labels, weight, row);
}

/* Adds scale * softmax(logits / temperature) to `gradient`. */
static void add_softened(float *gradient, const fm_output *output, float scale, float temperature)
{
    const size_t rows = output->rows;
    const size_t end = output->classes * rows;

    for (size_t row = 0; row < rows; row++) {
        const float top = output->logits[fm_output_choice(output, row) * rows + row];

        float sum = 0;
        for (size_t at = row; at < end; at += rows)
            sum += expf((output->logits[at] - top) / temperature);
        for (size_t at = row; at < end; at += rows)
            gradient[at] += scale / sum * expf((output->logits[at] - top) / temperature);
    }
}

void fm_loss_distill(const fm_output *student, const fm_output *teacher, double weight,
                     double temperature)
{
    FM_ASSERT(student->classes == teacher->classes && student->rows == teacher->rows);
    FM_FLUSH_DENORMALS;

    /* Even times zero, a teacher that has diverged would poison the student. */
    if (weight == 0)
        return;

    const float scale = (float)(weight * temperature / (double)student->rows);
    if (fm_output_regresses(student)) {
        for (size_t row = 0; row < student->rows; row++)
            student->gradient[row] += (float)(2 * weight / (double)student->rows) *
                                      (student->logits[row] - teacher->logits[row]);
    } else if (temperature == 1) {
        for (size_t at = 0; at < student->classes * student->rows; at++)
            student->gradient[at] +=
                scale * (student->probabilities[at] - teacher->probabilities[at]);
    } else {
        add_softened(student->gradient, student, scale, (float)temperature);
        add_softened(student->gradient, teacher, -scale, (float)temperature);
    }
}
