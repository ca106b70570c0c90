#include "models/trees/boosting.h"

static const fm_option options[] = {
    {FM_OPTION(fm_boosting, num_leaves, count), .fallback = "31", .min = 2, .max = FM_MOST_LEAVES,
     .help = "the most leaves of a tree"},
    {FM_OPTION(fm_boosting, max_depth, count), .fallback = "0", .min = 0, .max = 1e6,
     .help = "the most splits above a leaf; 0 for no limit"},
    {FM_OPTION(fm_boosting, min_data_in_leaf, count), .fallback = "20", .min = 0, .max = 1e9,
     .help = "the fewest rows of a leaf, of all nodes together"},
    {FM_OPTION(fm_boosting, min_sum_hessian_in_leaf, real), .fallback = "0.001", .min = 0,
     .max = 1e30, .help = "the least sum of hessians of a leaf"},
    {FM_OPTION(fm_boosting, min_gain_to_split, real), .fallback = "0", .min = 0, .max = 1e30,
     .help = "what a split must gain"},
    {FM_OPTION(fm_boosting, lambda_l1, real), .fallback = "0", .min = 0, .max = 1e30,
     .help = "the L1 penalty on a leaf's value"},
    {FM_OPTION(fm_boosting, lambda_l2, real), .fallback = "0", .min = 0, .max = 1e30,
     .help = "the L2 penalty on a leaf's value"},
    {FM_OPTION(fm_boosting, max_bin, count), .fallback = "255", .min = 2, .max = FM_MOST_BINS,
     .help = "the most bins of a column, with that for missing values"},
    {FM_OPTION(fm_boosting, min_data_in_bin, count), .fallback = "3", .min = 1, .max = 1e9,
     .help = "the fewest rows of a bin"},
    {FM_OPTION(fm_boosting, bagging_fraction, real), .fallback = "1", .min = 0, .max = 1,
     .above_min = true, .help = "the chance of each row to be among those that a tree is grown on"},
    {FM_OPTION(fm_boosting, bagging_freq, count), .fallback = "0", .min = 0, .max = 1e9,
     .help = "the rounds between two such draws; 0 for none"},
    {FM_OPTION(fm_boosting, feature_fraction, real), .fallback = "1", .min = 0, .max = 1,
     .above_min = true, .help = "the share of the columns that each tree may split on"},
    {FM_OPTION(fm_boosting, max_cat_to_onehot, count), .fallback = "4", .min = 1, .max = 1e6,
     .help = "with up to this many bins of categories, a split parts one from the rest"},
    {FM_OPTION(fm_boosting, max_cat_threshold, count), .fallback = "32", .min = 1, .max = 1e6,
     .help = "with more, the most categories that a split names"},
    {FM_OPTION(fm_boosting, min_data_per_group, count), .fallback = "100", .min = 1, .max = 1e9,
     .help = "the fewest rows between two such splits that are tried"},
    {FM_OPTION(fm_boosting, cat_smooth, real), .fallback = "10", .min = 0, .max = 1e30,
     .help = "damps the order of categories; those with fewer rows are not named"},
    {FM_OPTION(fm_boosting, cat_l2, real), .fallback = "10", .min = 0, .max = 1e30,
     .help = "added to `lambda_l2` for such a split"},
    {FM_OPTION(fm_boosting, boost_from_average, flag), .fallback = "true",
     .help = "whether scores start from the mean label, or from 0"},
    {FM_OPTION(fm_boosting, scale_pos_weight, real), .fallback = "1", .min = 0, .max = 1e9,
     .above_min = true, .help = "with two classes, the weight of the second"},
    {FM_OPTION(fm_boosting, lambdarank_truncation_level, count), .fallback = "30", .min = 1,
     .max = 1e6, .help = "in ranking, a pair counts if one of it is among a query's first so many"},
    {FM_OPTION(fm_boosting, lambdarank_norm, flag), .fallback = "true",
     .help = "in ranking, whether to even out the gradients of queries"},
    {0},
};

static fm_status check(const void *settings, fm_error *error)
{
    const fm_boosting *boosting = settings;
    if (boosting->bagging_fraction < 1 && boosting->bagging_freq == 0)
        return FM_REFUSE(error, "bagging_fraction has no effect while bagging_freq is 0; set that "
                                "to 1 to draw rows for each round");
    return FM_OK;
}

static const fm_kind gbdt = {
    "gbdt",         "Gradient-boosted trees, for the algorithm `boost`.",
    options,        sizeof(fm_boosting),
    .check = check,
};

static const fm_kind *const kinds[] = {&gbdt, NULL};

const fm_family fm_boosting_family = {.noun = "trees", .kinds = kinds};
