#include "models/trees/objective.h"

#include "base/bits.h"
#include "models/trees/lambdarank.h"

static void find_binary(fm_slope *slopes, const double *scores, const fm_truth *truth,
                        double second_weight)
{
    const double signs[] = {1, -1};
    const double weights[] = {1, second_weight};
    for (size_t row = 0; row < truth->rows; row++) {
        const size_t label = fm_truth_class(truth, row);
        const double weight = fm_truth_weight(truth, row) * weights[label];
        const double miss = 1 / (1 + exp(-signs[label] * scores[row]));
        slopes[row] =
            (fm_slope){(float)(signs[label] * miss * weight), (float)(miss * (1 - miss) * weight)};
    }
}

static fm_status find_multiclass(fm_slope *slopes, const double *scores, const fm_truth *truth,
                                 fm_error *error)
{
    const size_t classes = truth->outputs;
    FM_OWNED_MEMORY double *odds = NULL;
    FM_TRY(FM_NEW(odds, classes, error));

    /* All classes step at once, and one of their scores is redundant (Friedman, 2001). */
    const double damping = (double)classes / (double)(classes - 1);

    for (size_t row = 0; row < truth->rows; row++, scores += classes) {
        double top = scores[0];
        for (size_t k = 1; k < classes; k++)
            top = scores[k] > top ? scores[k] : top;

        double total = 0;
        for (size_t k = 0; k < classes; k++) {
            odds[k] = exp(scores[k] - top);
            total += odds[k];
        }

        const size_t label = fm_truth_class(truth, row);
        const double weight = fm_truth_weight(truth, row);
        for (size_t k = 0; k < classes; k++) {
            const double p = odds[k] / total;
            slopes[k * truth->rows + row] = (fm_slope){(float)((p - (k == label)) * weight),
                                                       (float)(damping * p * (1 - p) * weight)};
        }
    }
    return FM_OK;
}

static void find_regression(fm_slope *slopes, const double *scores, const fm_truth *truth)
{
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = fm_truth_weight(truth, row);
        slopes[row] = (fm_slope){(float)((scores[row] - fm_truth_number(truth, row)) * weight),
                                 (float)weight};
    }
}

fm_status fm_slopes_find(fm_slope *slopes, const double *scores, const fm_truth *truth,
                         const fm_boosting *settings, fm_error *error)
{
    switch (truth->goal) {
    case FM_GOAL_BINARY:
        find_binary(slopes, scores, truth, settings->scale_pos_weight);
        return FM_OK;
    case FM_GOAL_MULTICLASS:
        return find_multiclass(slopes, scores, truth, error);
    case FM_GOAL_RANKING:
        return fm_lambdarank_slopes(slopes, scores, truth, settings, error);
    default:
        find_regression(slopes, scores, truth);
        return FM_OK;
    }
}

/* Without its sign, a float's bits are in the order of its size, and NaN comes last. */
static uint32_t larger_size(uint32_t bits, float value)
{
    const uint32_t size = fm_float_to_bits(fabsf(value));
    return size > bits ? size : bits;
}

fm_slope fm_slopes_peak(const fm_slope *slopes, size_t rows)
{
    uint32_t gradient = 0;
    uint32_t hessian = 0;
    for (size_t row = 0; row < rows; row++) {
        gradient = larger_size(gradient, slopes[row].gradient);
        hessian = larger_size(hessian, slopes[row].hessian);
    }
    return (fm_slope){fm_float_from_bits(gradient), fm_float_from_bits(hessian)};
}
