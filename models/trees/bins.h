/* The bins of a column, and rows as one byte for each value. */
#ifndef FM_MODELS_TREES_BINS_H
#define FM_MODELS_TREES_BINS_H

#include "models/trees/boosting.h"
#include "models/trees/sketch.h"

/* As in LightGBM, a value of at most this size counts as 0. */
#define FM_NEARLY_ZERO 1e-35F

/*
 * Stored and sent as it lies. A number is in the first bin whose mark it is not above, or else in
 * the one after those. A category is in the bin whose mark it is. If there is a bin for missing
 * values, it comes last, and also takes other categories; if not, a missing value counts as 0.
 */
typedef struct fm_feature {
    uint32_t bins;
    uint16_t is_categorical;
    uint16_t has_missing;
    float least; /* of the training values */
    float greatest;
    float marks[FM_MOST_BINS]; /* rising, and then infinite */
} fm_feature;

/* The bins that are not for missing values. */
static inline size_t fm_feature_plain_bins(const fm_feature *feature)
{
    return feature->bins - feature->has_missing;
}

/* From a sketch that is done: bins with about as many rows each, or the commonest categories. */
FM_CHECKED fm_status fm_feature_make(fm_feature *feature, const fm_sketch *sketch,
                                     bool is_categorical, const fm_boosting *settings,
                                     fm_error *error);

/* For one that may come from anyone. */
bool fm_feature_is_sound(const fm_feature *feature);

size_t fm_feature_bin(const fm_feature *feature, float value);

enum {
    FM_BLOCK_COLUMNS = 16 /* so that their histograms stay near the first cache */
};

/* Starts as {0}. */
typedef struct fm_binned {
    size_t rows;
    size_t columns;
    fm_buffer bins; /* [block][rows][its columns]; the last block may have fewer */
} fm_binned;

FM_CHECKED fm_status fm_binned_fill(fm_binned *binned, const fm_inputs *inputs,
                                    const fm_feature *features, fm_error *error);

/* The bin of row r is `first[r * stride]`. */
typedef struct fm_binned_column {
    const uint8_t *first;
    size_t stride;
} fm_binned_column;

static inline fm_binned_column fm_binned_at(const fm_binned *binned, size_t column)
{
    const size_t start = column - column % FM_BLOCK_COLUMNS;
    return (fm_binned_column){(const uint8_t *)binned->bins.data + start * binned->rows +
                                  (column - start),
                              fm_min(FM_BLOCK_COLUMNS, binned->columns - start)};
}

#endif
