/*
 * The algorithm "boost": one model of boosted trees, grown by the aggregator from what nodes add up
 * over their rows. A round adds a tree for each output, by a sequence of questions (question.h):
 *
 *     once:           SKETCH ... PRIOR           the bins, and the scores to start from
 *     each round:     PEAKS                      the largest gradients, and so the units of sums
 *       each split:   HISTOGRAMS                 for the learner "data",
 *                     VOTES, WINNERS             for "voting",
 *                     PROPOSALS                  or for "feature"
 *                     SCORES                     nodes take the new trees
 *
 * Only the aggregator keeps anything. A node's answer follows from its rows, the trees so far and
 * the question; all that it holds can be worked out again (cache.h).
 */
#ifndef FM_ALGORITHMS_BOOST_BOOST_H
#define FM_ALGORITHMS_BOOST_BOOST_H

#include "algorithms/algorithm.h"
#include "models/trees/grove.h"
#include "models/trees/inputs.h"

typedef enum fm_tree_learner {
    FM_LEARNER_DATA = 1,
    FM_LEARNER_VOTING,
    FM_LEARNER_FEATURE,
} fm_tree_learner;

typedef struct fm_boost {
    fm_tree_learner learner;
    size_t top_k;
} fm_boost;

extern const fm_algorithm fm_algorithm_boost;
extern const fm_aggregator_half fm_boost_aggregator;
extern const fm_node_half fm_boost_node;

/* These two are for an experiment that has trees. */

static inline const fm_boost *fm_boost_of(const fm_experiment *experiment)
{
    return experiment->algorithm.settings;
}

static inline const fm_boosting *fm_boosting_of(const fm_experiment *experiment)
{
    return experiment->model.trees.settings;
}

static inline bool fm_boost_needs_all_rows(const fm_experiment *experiment)
{
    return fm_experiment_has_trees(experiment) &&
           fm_boost_of(experiment)->learner == FM_LEARNER_FEATURE;
}

/* Adds a line for each column that has more categories than bins. */
void fm_boost_warn(fm_buffer *warnings, const fm_experiment *experiment, const fm_columns *columns);

/* Sets the goal, and refuses data or settings that do not go with it. */
FM_CHECKED fm_status fm_boost_fit(fm_setup *setup, fm_error *error);

/* Of the setup's grove, once it has bins. */
fm_grove_head fm_boost_head(const fm_setup *setup);

fm_inputs fm_boost_inputs(fm_rows rows);

#endif
