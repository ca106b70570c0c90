/* The rules by which memes are merged. A new one is an entry in merge_rule.c. */
#ifndef FM_ALGORITHMS_MERGE_RULE_H
#define FM_ALGORITHMS_MERGE_RULE_H

#include "base/options.h"

typedef enum fm_weights {
    FM_BY_ALGORITHM,
    FM_BY_ROWS,
    FM_EQUALLY,
} fm_weights;

/* With none of the functions, it is the mean. Either of the last two has all memes held. */
typedef struct fm_merge_rule {
    fm_kind kind;

    /* Without it, all memes count equally. */
    fm_weights (*weights)(const void *settings);

    /* The fewest memes for which it keeps its promise. */
    size_t (*fewest)(const void *settings);

    /* The norm to which a meme's change is scaled down. */
    double (*norm)(const void *settings);

    /* One value from the same value of each meme. */
    double (*reduce)(const void *settings, const float *sorted, size_t count);

    /*
     * Moves the memes whose mean is wanted to the start of `order`, and returns how many they are.
     * `distances` is [count][count], squared, and may be spoilt.
     */
    size_t (*choose)(const void *settings, size_t *order, double *distances, size_t count);
} fm_merge_rule;

extern const fm_family fm_merge_family;
extern const fm_merge_rule fm_merge_rule_mean;

static inline const fm_merge_rule *fm_merge_rule_of(fm_part merge)
{
    return (const fm_merge_rule *)merge.kind;
}

/* The mean, weighted as the algorithm has it. */
static inline bool fm_merge_is_usual(fm_part merge)
{
    return fm_merge_rule_of(merge) == &fm_merge_rule_mean &&
           fm_merge_rule_mean.weights(merge.settings) == FM_BY_ALGORITHM;
}

#endif
