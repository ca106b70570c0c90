#include "models/trees/search.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a side without hessians from dividing by zero. */
static const double LEAST_HESSIAN = 1e-15;

/* One search through one strip. Worth is reckoned in the units of the sums, which saves scaling. */
typedef struct hunt {
    fm_units units;
    fm_sum total;
    size_t fewest_rows;
    double least_hessian;
    double l1; /* in those units, as is the next */
    double l2;
    double worth; /* of the best split so far; at first, what a split must beat */
    fm_sum left;  /* its left side */
} hunt;

static inline fm_pair positive_part(fm_pair values)
{
    return (fm_pair)((fm_sum)values & (fm_sum)(values > 0));
}

/* Only their squares count, so signs do not. */
static inline fm_pair shrunk(fm_pair gradients, double l1)
{
    return l1 == 0 ? gradients : positive_part((fm_pair)((fm_sum)gradients & INT64_MAX) - l1);
}

static inline fm_pair as_doubles(fm_sum integers)
{
    return (fm_pair)(integers + (fm_sum)FM_SUM_BIAS) - FM_SUM_BIAS;
}

fm_bud fm_search_bud(const fm_search *search, fm_sum sum, double l2)
{
    const double gradient = fm_sum_gradient(sum, search->units);
    const double hessian = fm_sum_hessian(sum, search->units);
    const double pull = copysign(fdim(fabs(gradient), search->settings->lambda_l1), -gradient);
    return (fm_bud){pull / (hessian + l2 + LEAST_HESSIAN), hessian,
                    fm_sum_count(sum, search->units)};
}

bool fm_search_has_room(const fm_search *search, fm_sum total)
{
    const fm_boosting *settings = search->settings;
    return fm_sum_count(total, search->units) >= 2 * fm_max(settings->min_data_in_leaf, 1) &&
           fm_sum_hessian(total, search->units) >= 2 * settings->min_sum_hessian_in_leaf;
}

static inline bool may_be_a_leaf(const hunt *h, fm_sum side)
{
    return fm_sum_count(side, h->units) >= h->fewest_rows &&
           fm_sum_hessian(side, h->units) >= h->least_hessian;
}

/* Of two splits at once, given their left sides. */
static inline fm_pair worths_of(const hunt *h, fm_sum first, fm_sum second)
{
    const uint64_t mask = fm_hessian_mask(h->units);
    const fm_pair gradients = as_doubles((fm_sum){first[0], second[0]});
    const fm_pair hessians = as_doubles((fm_sum){first[1], second[1]} & mask);

    const fm_pair left_pull = shrunk(gradients, h->l1);
    const fm_pair right_pull = shrunk((double)(int64_t)h->total[0] - gradients, h->l1);
    const fm_pair left_weight = hessians + h->l2;
    const fm_pair right_weight = ((double)(int64_t)(h->total[1] & mask) - hessians) + h->l2;
    return (left_pull * left_pull * right_weight + right_pull * right_pull * left_weight) /
           (left_weight * right_weight);
}

/* Whether this left side makes the best split so far. */
static bool try_left(hunt *h, fm_sum left)
{
    const double worth = worths_of(h, left, left)[0];
    if (!(worth > h->worth) || !may_be_a_leaf(h, left) || !may_be_a_leaf(h, h->total - left))
        return false;

    h->worth = worth;
    h->left = left;
    return true;
}

static void send_left(fm_cut *cut, size_t bin)
{
    cut->left[bin / 64] |= UINT64_C(1) << bin % 64;
}

/* Of an even `count` of splits; returns the greatest. It has no branch to be mispredicted. */
static double appraise(double *worths, const hunt *shared, const fm_sum *lefts, size_t count)
{
    const hunt h = *shared;
    double greatest[2] = {0};
    for (size_t i = 0; i < count; i += 2) {
        const fm_pair two = worths_of(&h, lefts[i], lefts[i + 1]);
        memcpy(worths + i, &two, sizeof two);
        greatest[0] = two[0] > greatest[0] ? two[0] : greatest[0];
        greatest[1] = two[1] > greatest[1] ? two[1] : greatest[1];
    }
    return fmax(greatest[0], greatest[1]);
}

/* Tries each first few bins beside `left`. Returns how many made the best split so far, or 0. */
static size_t sweep(hunt *h, const fm_sum *bins, size_t bin_count, fm_sum left)
{
    fm_sum lefts[FM_MOST_BINS + 1];
    uint8_t lasts[FM_MOST_BINS]; /* the last bin of each; an empty one makes no new split */
    size_t count = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        left += bins[bin];
        lefts[count] = left;
        lasts[count] = (uint8_t)bin;
        count += bin == 0 || bins[bin][1] != 0;
    }

    /* Counts and hessians only rise, so the splits that are allowed follow each other. */
    size_t first = 0;
    while (first < count && !may_be_a_leaf(h, lefts[first]))
        first++;
    while (first < count && !may_be_a_leaf(h, h->total - lefts[count - 1]))
        count--;
    if (first == count)
        return 0;

    double worths[FM_MOST_BINS];
    lefts[count] = lefts[count - 1];
    const double greatest = appraise(worths, h, lefts + first, fm_round_up(count - first, 2));
    if (!(greatest > h->worth))
        return 0;

    size_t best = first;
    while (best + 1 < count && worths[best - first] != greatest)
        best++;
    h->worth = greatest;
    h->left = lefts[best];
    return lasts[best] + 1U;
}

/* Missing values are tried on both sides. Where the leaf has none, they go left. */
static void split_numbers(fm_cut *cut, hunt *h, const fm_sum *bins, const fm_feature *feature)
{
    const size_t count = fm_feature_plain_bins(feature);
    const fm_sum missing = feature->has_missing ? bins[count] : (fm_sum){0};

    const size_t with_missing = sweep(h, bins, count - 1, missing);
    const size_t without = missing[1] != 0 ? sweep(h, bins, count, (fm_sum){0}) : 0;
    const size_t first = without > 0 ? without : with_missing;

    /* The threshold lies in the middle of any empty bins between the sides. */
    size_t gap = 0;
    while (first > 0 && first + gap < count && bins[first + gap][1] == 0)
        gap++;
    const size_t end = first + gap == count ? count : first + gap / 2;

    for (size_t bin = 0; bin < end; bin++)
        send_left(cut, bin);
    if (feature->has_missing && without == 0)
        send_left(cut, count);
}

static void split_off_one(fm_cut *cut, hunt *h, const fm_sum *bins, size_t count)
{
    size_t best = 0;
    for (size_t bin = 0; bin < count; bin++)
        if (try_left(h, bins[bin]))
            best = bin;
    send_left(cut, best);
}

typedef struct category {
    double rank;
    size_t bin;
} category;

static int by_rank(const void *a, const void *b)
{
    const category *left = a;
    const category *right = b;
    const int order = fm_compare_doubles(&left->rank, &right->rank);
    return order != 0 ? order : fm_compare(left->bin, right->bin);
}

static size_t rank_categories(category *ranked, const fm_search *search, const fm_sum *bins,
                              size_t count)
{
    const double smooth = search->settings->cat_smooth;
    size_t used = 0;
    for (size_t bin = 0; bin < count; bin++) {
        const double gradient = fm_sum_gradient(bins[bin], search->units);
        const double hessian = fm_sum_hessian(bins[bin], search->units);
        if ((double)fm_sum_count(bins[bin], search->units) >= fmax(smooth, 1))
            ranked[used++] = (category){gradient / (hessian + smooth + LEAST_HESSIAN), bin};
    }
    qsort(ranked, used, sizeof *ranked, by_rank);
    return used;
}

/* In the order of their values, the best set is a run from either end (Fisher, 1958). */
static void split_off_several(fm_cut *cut, hunt *h, const fm_search *search, const fm_sum *bins,
                              size_t count)
{
    const fm_boosting *settings = search->settings;
    category ranked[FM_MOST_BINS];
    const size_t used = rank_categories(ranked, search, bins, count);
    const size_t most = fm_min(settings->max_cat_threshold, (used + 1) / 2);

    for (int from_end = 0; from_end < 2; from_end++) {
        fm_cut tried = {.column = cut->column};
        fm_sum left = {0};
        size_t group = 0;

        for (size_t i = 0; i < most; i++) {
            const size_t bin = ranked[from_end ? used - 1 - i : i].bin;
            send_left(&tried, bin);
            left += bins[bin];
            group += fm_sum_count(bins[bin], h->units);
            if (group < settings->min_data_per_group || !may_be_a_leaf(h, left) ||
                fm_sum_count(h->total - left, h->units) < settings->min_data_per_group)
                continue;

            group = 0;
            if (try_left(h, left))
                *cut = tried;
        }
    }
}

fm_proposal fm_search_strip(const fm_search *search, const fm_sum *bins, fm_strip strip,
                            fm_sum total)
{
    const fm_boosting *settings = search->settings;
    const fm_feature *feature = &search->features[strip.column];
    const fm_units units = search->units;
    const double unit = units.gradient * units.gradient / units.hessian;
    const double pull = fdim(fabs(fm_sum_gradient(total, units)), settings->lambda_l1);
    const double whole =
        pull * pull / (fm_sum_hessian(total, units) + settings->lambda_l2 + LEAST_HESSIAN);

    /* Rounding alone must not pass for a gain, as where all rows have the same gradient. */
    const double bar = (whole * (1 + 1e-12) + settings->min_gain_to_split) / unit;
    const bool names_several =
        feature->is_categorical && feature->bins > settings->max_cat_to_onehot;
    const double l2 = settings->lambda_l2 + (names_several ? settings->cat_l2 : 0);
    hunt h = {units,
              total,
              fm_max(settings->min_data_in_leaf, 1),
              settings->min_sum_hessian_in_leaf,
              settings->lambda_l1 / units.gradient,
              (l2 + LEAST_HESSIAN) / units.hessian,
              .worth = bar};

    fm_cut cut = {.column = strip.column};
    if (names_several)
        split_off_several(&cut, &h, search, bins, fm_feature_plain_bins(feature));
    else if (feature->is_categorical)
        split_off_one(&cut, &h, bins, fm_feature_plain_bins(feature));
    else
        split_numbers(&cut, &h, bins, feature);
    return h.worth > bar ? (fm_proposal){h.left, cut, h.worth * unit - whole, .l2 = l2}
                         : (fm_proposal){0};
}
