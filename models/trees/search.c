#include "models/trees/search.h"

#include <stdlib.h>

/* Keeps a side without hessians from dividing by zero. */
static const double LEAST_HESSIAN = 1e-15;

/* One search through one strip. */
typedef struct hunt {
    fm_units units;
    fm_sum total;
    size_t fewest_rows;
    double least_hessian;
    double l1;
    double l2;

    double worth; /* of the best split so far; at first, what a split must beat */
    fm_sum left;  /* its left side; empty while there is none */
} hunt;

static inline double shrunk(double gradient, double l1)
{
    const double size = fabs(gradient) - l1;
    return size > 0 ? size : 0;
}

fm_bud fm_search_bud(const fm_search *search, fm_sum sum, double l2)
{
    const double gradient = fm_sum_gradient(sum, search->units);
    const double hessian = fm_sum_hessian(sum, search->units);
    const double pull = copysign(shrunk(gradient, search->settings->lambda_l1), -gradient);
    return (fm_bud){pull / (hessian + l2 + LEAST_HESSIAN), hessian,
                    fm_sum_count(sum, search->units)};
}

bool fm_search_has_room(const fm_search *search, fm_sum total)
{
    const fm_boosting *settings = search->settings;
    return fm_sum_count(total, search->units) >= 2 * fm_max(settings->min_data_in_leaf, 1) &&
           fm_sum_hessian(total, search->units) >= 2 * settings->min_sum_hessian_in_leaf;
}

/* Whether this left side makes the best split so far. It divides only if so. */
static inline bool try_left(hunt *h, fm_sum left)
{
    const fm_sum right = h->total - left;
    const double left_hessian = fm_sum_hessian(left, h->units);
    const double right_hessian = fm_sum_hessian(right, h->units);
    const double left_pull = shrunk(fm_sum_gradient(left, h->units), h->l1);
    const double right_pull = shrunk(fm_sum_gradient(right, h->units), h->l1);

    const double left_weight = left_hessian + (h->l2 + LEAST_HESSIAN);
    const double right_weight = right_hessian + (h->l2 + LEAST_HESSIAN);
    const double above =
        left_pull * left_pull * right_weight + right_pull * right_pull * left_weight;
    const double below = left_weight * right_weight;

    if (!(above > h->worth * below) || fm_sum_count(left, h->units) < h->fewest_rows ||
        fm_sum_count(right, h->units) < h->fewest_rows || left_hessian < h->least_hessian ||
        right_hessian < h->least_hessian || left[1] == h->left[1])
        return false;

    h->worth = above / below;
    h->left = left;
    return true;
}

static void send_left(fm_cut *cut, size_t bin)
{
    cut->left[bin / 64] |= UINT64_C(1) << bin % 64;
}

/* Tries each first few bins beside `left`. Returns how many made the best split, or `otherwise`. */
static size_t sweep(hunt *shared, const fm_sum *bins, size_t count, fm_sum left, size_t otherwise)
{
    hunt h = *shared;
    size_t best = otherwise;
    for (size_t bin = 0; bin < count; bin++) {
        left += bins[bin];
        if (try_left(&h, left))
            best = bin + 1;
    }
    *shared = h;
    return best;
}

/* Missing values are tried on both sides. Where the leaf has none, they go left. */
static void split_numbers(fm_cut *cut, hunt *h, const fm_sum *bins, const fm_feature *feature)
{
    const size_t count = fm_feature_plain_bins(feature);
    const fm_sum missing = feature->has_missing ? bins[count] : (fm_sum){0};

    const size_t with_missing = sweep(h, bins, count - 1, missing, 0);
    const size_t without = missing[1] != 0 ? sweep(h, bins, count, (fm_sum){0}, 0) : 0;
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

/* The best set is a run from either end, once they are in the order of their values (Fisher, 1958).
 */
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
            if (group < settings->min_data_per_group ||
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
    const double pull = shrunk(fm_sum_gradient(total, search->units), settings->lambda_l1);
    const double whole =
        pull * pull / (fm_sum_hessian(total, search->units) + settings->lambda_l2 + LEAST_HESSIAN);

    /* Rounding alone must not pass for a gain, as where all rows have the same gradient. */
    const double bar = whole * (1 + 1e-12) + settings->min_gain_to_split;
    hunt h = {search->units,
              total,
              fm_max(settings->min_data_in_leaf, 1),
              settings->min_sum_hessian_in_leaf,
              settings->lambda_l1,
              settings->lambda_l2,
              .worth = bar};

    fm_cut cut = {.column = strip.column};
    if (!feature->is_categorical) {
        split_numbers(&cut, &h, bins, feature);
    } else if (feature->bins <= settings->max_cat_to_onehot) {
        split_off_one(&cut, &h, bins, fm_feature_plain_bins(feature));
    } else {
        h.l2 += settings->cat_l2;
        split_off_several(&cut, &h, search, bins, fm_feature_plain_bins(feature));
    }
    return h.worth > bar ? (fm_proposal){h.left, cut, h.worth - whole, .l2 = h.l2}
                         : (fm_proposal){0};
}
