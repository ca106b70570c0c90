/*
 * The two halves that the algorithms for networks share. A round has one exchange: each node trains
 * its local model, a copy of the global one (its meme), or both; and the memes are averaged.
 *
 * Such an algorithm is then no more than its rules.
 */
#ifndef FM_ALGORITHMS_AVERAGING_H
#define FM_ALGORITHMS_AVERAGING_H

#include "algorithms/algorithm.h"
#include "models/loss.h"

/* What a node's models made of one batch. */
typedef struct fm_lesson {
    const void *settings; /* the algorithm's */
    size_t finished;      /* rounds */
    const uint32_t *labels;
    const fm_output *local; /* NULL where the algorithm has no such model */
    const fm_output *meme;
} fm_lesson;

typedef struct fm_rules {
    /* Fills in the gradient of each model's loss. */
    void (*teach)(const fm_lesson *lesson);

    /* Whether a meme counts in the mean by its node's training rows, or as much as any other. */
    bool weighs_by_rows;
} fm_rules;

extern const fm_aggregator_half fm_averaging_aggregator;
extern const fm_node_half fm_averaging_node;

static inline const fm_rules *fm_rules_of(const fm_setup *setup)
{
    return fm_algorithm_of(setup->experiment)->rules;
}

#endif
