/* What is known of some rows, and what a model of them is for. */
#ifndef FM_MODELS_TRUTH_H
#define FM_MODELS_TRUTH_H

#include "base/memory.h"

#include <string.h>

/* What a row's raw scores are. */
typedef enum fm_goal {
    FM_GOAL_BINARY,     /* one: the log odds of the second class */
    FM_GOAL_MULTICLASS, /* a logit for each class */
    FM_GOAL_REGRESSION, /* one: the label, in its own units */
    FM_GOAL_RANKING,    /* one: the higher, the earlier in its query */
} fm_goal;

/* The arrays are as in data/dataset.h. The rows of a query follow each other. */
typedef struct fm_truth {
    fm_goal goal;
    size_t outputs;
    size_t rows;
    const uint32_t *labels;
    const float *weights;
    const uint32_t *queries;
} fm_truth;

static inline size_t fm_truth_class(const fm_truth *truth, size_t row)
{
    return truth->labels[row];
}

/* In regression the label, and in ranking the relevance: a whole number from 0 to 30. */
static inline double fm_truth_number(const fm_truth *truth, size_t row)
{
    float number;
    memcpy(&number, &truth->labels[row], sizeof number);
    return number;
}

static inline double fm_truth_weight(const fm_truth *truth, size_t row)
{
    return truth->weights ? truth->weights[row] : 1;
}

/* The row after the last one of the query that starts at `first`. */
static inline size_t fm_truth_query_end(const fm_truth *truth, size_t first)
{
    const uint32_t query = truth->queries[first];
    size_t end = first + 1;
    while (end < truth->rows && truth->queries[end] == query)
        end++;
    return end;
}

#endif
