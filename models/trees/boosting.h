/* The settings of boosted trees. Names and defaults are LightGBM's. */
#ifndef FM_MODELS_TREES_BOOSTING_H
#define FM_MODELS_TREES_BOOSTING_H

#include "base/options.h"

enum {
    FM_MOST_BINS = 256,
    FM_MOST_LEAVES = 1 << 14,
    FM_MOST_BOOSTED_COLUMNS = 1 << 20,
};

typedef struct fm_boosting {
    size_t num_leaves;
    size_t max_depth; /* 0 for none */
    size_t min_data_in_leaf;
    double min_sum_hessian_in_leaf;
    double min_gain_to_split;
    double lambda_l1;
    double lambda_l2;

    size_t max_bin;
    size_t min_data_in_bin;
    double bagging_fraction;
    size_t bagging_freq;
    double feature_fraction;

    size_t max_cat_to_onehot;
    size_t max_cat_threshold;
    size_t min_data_per_group;
    double cat_smooth;
    double cat_l2;

    bool boost_from_average;
    double scale_pos_weight;
    size_t lambdarank_truncation_level;
    bool lambdarank_norm;
} fm_boosting;

/* Its one kind is "gbdt". */
extern const fm_family fm_boosting_family;

#endif
