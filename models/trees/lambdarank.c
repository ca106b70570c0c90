#include "models/trees/lambdarank.h"

#include "base/bytes.h"

#include <stdlib.h>

/* LightGBM's: with `lambdarank_norm`, a pair's pull is divided by this plus its gap in score. */
static const double LEAST_GAP = 0.01;

typedef struct entry {
    size_t row;
    double score;
    double gain;
    double discount; /* of its place */
    double gradient;
    double hessian;
} entry;

static int by_gain(const void *a, const void *b)
{
    return fm_compare_doubles(&((const entry *)b)->gain, &((const entry *)a)->gain);
}

static int by_score(const void *a, const void *b)
{
    const entry *left = a;
    const entry *right = b;
    const int order = fm_compare_doubles(&right->score, &left->score);
    return order != 0 ? order : fm_compare(left->row, right->row);
}

static double discount_at(size_t place)
{
    return 1 / log2((double)place + 2);
}

/* Puts them in the order of their scores, and returns the DCG of the best order's first `top`. */
static double rank(entry *entries, size_t count, size_t top)
{
    double ideal = 0;
    qsort(entries, count, sizeof *entries, by_gain);
    for (size_t place = 0; place < top; place++)
        ideal += entries[place].gain * discount_at(place);

    qsort(entries, count, sizeof *entries, by_score);
    for (size_t place = 0; place < count; place++)
        entries[place].discount = discount_at(place);
    return ideal;
}

/* Returns the pull. */
static double pull_apart(entry *better, entry *worse, double ideal, bool divides_by_gap)
{
    const double gap = better->score - worse->score;
    const double swap =
        (better->gain - worse->gain) * fabs(better->discount - worse->discount) / ideal;
    const double stake = divides_by_gap ? swap / (LEAST_GAP + fabs(gap)) : swap;
    const double miss = 1 / (1 + exp(gap));

    better->gradient -= stake * miss;
    worse->gradient += stake * miss;
    better->hessian += stake * miss * (1 - miss);
    worse->hessian += stake * miss * (1 - miss);
    return stake * miss;
}

/* Returns what the query's slopes are to be multiplied by. */
static double pull_query(entry *entries, size_t count, const fm_boosting *settings)
{
    const size_t top = fm_min(count, settings->lambdarank_truncation_level);
    const double ideal = rank(entries, count, top);
    const bool evens_out = settings->lambdarank_norm;
    const bool divides_by_gap = evens_out && entries[0].score != entries[count - 1].score;

    double total = 0;
    for (entry *a = entries; a < entries + top; a++)
        for (entry *b = a + 1; b < entries + count; b++)
            if (a->gain != b->gain)
                total += 2 * (a->gain > b->gain ? pull_apart(a, b, ideal, divides_by_gap)
                                                : pull_apart(b, a, ideal, divides_by_gap));
    return evens_out && total > 0 ? log2(1 + total) / total : 1;
}

fm_status fm_lambdarank_slopes(fm_slope *slopes, const double *scores, const fm_truth *truth,
                               const fm_boosting *settings, fm_error *error)
{
    FM_OWNED(fm_buffer) scratch = {0};
    for (size_t first = 0, count; first < truth->rows; first += count) {
        count = fm_truth_query_end(truth, first) - first;
        FM_TRY(fm_buffer_resize(&scratch, count * sizeof(entry), error));

        entry *entries = scratch.data;
        for (size_t row = first; row < first + count; row++)
            entries[row - first] =
                (entry){row, scores[row], .gain = exp2(fm_truth_number(truth, row)) - 1};

        const double factor = pull_query(entries, count, settings);
        for (const entry *e = entries; e < entries + count; e++) {
            const double weight = factor * fm_truth_weight(truth, e->row);
            slopes[e->row] =
                (fm_slope){(float)(e->gradient * weight), (float)(e->hessian * weight)};
        }
    }
    return FM_OK;
}
