#include "models/measure.h"

#include <stdlib.h>

static const double MOST_LOSS = 34.538776394910684; /* -log(1e-15) */

enum {
    RELEVANCES = 31,
    DIGIT_BITS = 11,
    DIGITS = 3, /* of a float */
    DIGIT_VALUES = 1 << DIGIT_BITS,
};

typedef struct verdict {
    double loss;
    double right; /* 1 or 0; NaN in regression */
} verdict;

static verdict judge_odds(double odds, bool is_second)
{
    const double margin = is_second ? odds : -odds;

    /* log1p takes three times as long, for digits that no mean would show. */
    const double loss = log(1 + exp(-margin));
    return (verdict){loss < MOST_LOSS ? loss : MOST_LOSS, (odds > 0) == is_second};
}

static verdict judge_logits(const double *logits, size_t classes, size_t label)
{
    size_t choice = 0;
    for (size_t i = 1; i < classes; i++)
        choice = logits[i] > logits[choice] ? i : choice;

    double sum = 0;
    for (size_t i = 0; i < classes; i++)
        sum += exp(logits[i] - logits[choice]);

    const double loss = label < classes ? log(sum) + (logits[choice] - logits[label]) : MOST_LOSS;
    return (verdict){loss < MOST_LOSS ? loss : MOST_LOSS, choice == label};
}

static verdict judge(const double *raw, const fm_truth *truth, size_t row)
{
    if (truth->goal == FM_GOAL_BINARY)
        return judge_odds(raw[row], fm_truth_class(truth, row) == 1);
    if (truth->goal == FM_GOAL_MULTICLASS)
        return judge_logits(raw + row * truth->outputs, truth->outputs, fm_truth_class(truth, row));

    const double miss = raw[row] - fm_truth_number(truth, row);
    return (verdict){miss * miss, NAN};
}

static void measure_rows(fm_score *score, const double *raw, const fm_truth *truth)
{
    verdict sum = {0, 0};
    double total = 0;
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = fm_truth_weight(truth, row);
        const verdict one = judge(raw, truth, row);
        sum.loss += weight * one.loss;
        sum.right += weight * one.right;
        total += weight;
    }

    if (total > 0) {
        score->loss = sum.loss / total;
        score->accuracy = sum.right / total;
        score->weight = truth->weights ? total : 0;
    }
}

typedef struct point {
    double odds;
    float weight;     /* below 0 for the first class */
    uint32_t roughly; /* the odds as a float, whose bits are made to rise with it */
} point;

static point point_of(double odds, const fm_truth *truth, size_t row)
{
    const float rounded = (float)odds + 0.0F; /* the sum makes -0 into 0 */
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);

    const float weight = (float)fm_truth_weight(truth, row);
    return (point){odds, fm_truth_class(truth, row) == 1 ? weight : -weight,
                   bits >> 31 ? ~bits : bits | 1U << 31};
}

static void sort_by_digit(point *sorted, const point *points, size_t count, size_t digit)
{
    const size_t shift = digit * DIGIT_BITS;
    size_t places[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(points[i].roughly >> shift) % DIGIT_VALUES + 1]++;
    for (size_t value = 1; value < DIGIT_VALUES; value++)
        places[value] += places[value - 1];
    for (size_t i = 0; i < count; i++)
        sorted[places[(points[i].roughly >> shift) % DIGIT_VALUES]++] = points[i];
}

/* Weight breaks ties, so that the sums do not depend on the library's qsort. */
static int by_odds(const void *a, const void *b)
{
    const point *left = a;
    const point *right = b;
    const int order = fm_compare_doubles(&left->odds, &right->odds);
    return order != 0 ? order : fm_compare_floats(&left->weight, &right->weight);
}

/* Odds that round to one float are few, unless they are equal and so need no order. */
static void sort_finely(point *points, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        bool differ = false;
        for (end = first + 1; end < count && points[end].roughly == points[first].roughly; end++)
            differ |= points[end].odds != points[first].odds;
        if (differ)
            qsort(points + first, end - first, sizeof *points, by_odds);
    }
}

/* The share of pairs from the two classes that are in the right order. */
static double area_under(const point *sorted, size_t count)
{
    double pairs = 0;
    double firsts = 0;
    double seconds = 0;
    for (size_t i = 0; i < count;) {
        double tied[2] = {0, 0};
        for (const double odds = sorted[i].odds; i < count && sorted[i].odds == odds; i++)
            tied[sorted[i].weight > 0] += fabsf(sorted[i].weight);

        pairs += tied[1] * (firsts + tied[0] / 2);
        firsts += tied[0];
        seconds += tied[1];
    }
    return firsts > 0 && seconds > 0 ? fmin(pairs / (firsts * seconds), 1) : NAN;
}

static bool has_nan(const double *values, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= isnan(values[i]);
    return found;
}

size_t fm_measure_auc_bytes(size_t rows)
{
    return 2 * rows * sizeof(point);
}

fm_status fm_measure_auc(fm_score *score, const double *raw, const fm_truth *truth, fm_error *error)
{
    const size_t rows = truth->rows;
    if (rows == 0 || has_nan(raw, rows))
        return FM_OK;

    FM_OWNED_MEMORY point *points = NULL;
    FM_TRY(FM_NEW(points, 2 * rows, error));
    for (size_t row = 0; row < rows; row++)
        points[row] = point_of(raw[row], truth, row);

    point *const halves[2] = {points, points + rows};
    for (size_t digit = 0; digit < DIGITS; digit++)
        sort_by_digit(halves[(digit + 1) % 2], halves[digit % 2], rows, digit);

    sort_finely(halves[DIGITS % 2], rows);
    score->auc = area_under(halves[DIGITS % 2], rows);
    return FM_OK;
}

/* The first places of a query. */
typedef struct podium {
    size_t places;
    double *discounts;
    size_t *rows;
} podium;

static void fill_podium(podium *p, const double *raw, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        size_t place = fm_min(row - first, p->places);
        for (; place > 0 && raw[row] > raw[p->rows[place - 1]]; place--)
            if (place < p->places)
                p->rows[place] = p->rows[place - 1];
        if (place < p->places)
            p->rows[place] = row;
    }
}

static size_t relevance_of(const fm_truth *truth, size_t row)
{
    const double relevance = fm_truth_number(truth, row);
    FM_ASSERT(relevance >= 0 && relevance < RELEVANCES);
    return (size_t)relevance;
}

static double gain_of(size_t relevance)
{
    return (double)(((size_t)1 << relevance) - 1);
}

static double ndcg_of(const podium *p, const fm_truth *truth, size_t first, size_t end)
{
    size_t counts[RELEVANCES] = {0};
    for (size_t row = first; row < end; row++)
        counts[relevance_of(truth, row)]++;

    double gained = 0;
    double ideal = 0;
    for (size_t place = 0, best = RELEVANCES - 1; place < fm_min(end - first, p->places); place++) {
        while (best > 0 && counts[best] == 0)
            best--;
        counts[best]--;
        ideal += gain_of(best) * p->discounts[place];
        gained += gain_of(relevance_of(truth, p->rows[place])) * p->discounts[place];
    }
    return ideal > 0 ? fmin(gained / ideal, 1) : 1;
}

static double mean_weight(const fm_truth *truth, size_t first, size_t end)
{
    double sum = 0;
    for (size_t row = first; row < end; row++)
        sum += fm_truth_weight(truth, row);
    return sum / (double)(end - first);
}

static fm_status measure_ndcg(fm_score *score, const double *raw, const fm_truth *truth, size_t k,
                              fm_error *error)
{
    const size_t places = fm_min(k, truth->rows);
    FM_OWNED_MEMORY double *discounts = NULL;
    FM_OWNED_MEMORY size_t *rows = NULL;
    FM_TRY(FM_NEW(discounts, places, error));
    FM_TRY(FM_NEW(rows, places, error));
    for (size_t place = 0; place < places; place++)
        discounts[place] = 1 / log2(2 + (double)place);

    podium p = {places, discounts, rows};
    double sum = 0;
    for (size_t first = 0, end; first < truth->rows; first = end) {
        end = fm_truth_query_end(truth, first);
        fill_podium(&p, raw, first, end);

        const double weight = mean_weight(truth, first, end);
        sum += weight * ndcg_of(&p, truth, first, end);
        score->weight += weight;
    }
    score->ndcg = score->weight > 0 ? sum / score->weight : NAN;
    return FM_OK;
}

static bool has_weight(const fm_truth *truth)
{
    for (size_t row = 0; row < truth->rows; row++)
        if (fm_truth_weight(truth, row) > 0)
            return true;
    return false;
}

fm_status fm_measure(fm_score *score, const double *raw, const fm_truth *truth, size_t k,
                     fm_error *error)
{
    *score = fm_score_none(score->model, score->split);
    score->samples = has_weight(truth) ? truth->rows : 0;
    if (score->samples == 0 || has_nan(raw, truth->rows * truth->outputs))
        return FM_OK;
    if (truth->goal == FM_GOAL_RANKING)
        return k > 0 ? measure_ndcg(score, raw, truth, k, error) : FM_OK;

    measure_rows(score, raw, truth);
    return truth->goal == FM_GOAL_BINARY && k > 0 ? fm_measure_auc(score, raw, truth, error)
                                                  : FM_OK;
}
