/* A run's best round so far, and whether its patience for a better one has run out. */
#ifndef FM_AGGREGATOR_BEST_H
#define FM_AGGREGATOR_BEST_H

#include "algorithms/algorithm.h"

/* The first three need no setup, state or pool in their `context`. */

/* Whether the aggregator has a whole global model to judge. */
bool fm_best_has_global(const fm_experiment *experiment, const fm_aggregator_context *context);

/* By eval.on; or else the test set if a global model can be put to one; or else the holdouts. */
fm_judge fm_best_judge(const fm_experiment *experiment, const fm_aggregator_context *context);

/* Refuses an eval.on or eval.patience that would have nothing to go by. */
FM_CHECKED fm_status fm_best_check(const fm_experiment *experiment,
                                   const fm_aggregator_context *context, fm_error *error);

/* Starts as {0}. */
typedef struct fm_best {
    size_t round; /* 0 until there is a score */
    double merit;

    /* Patience follows only the regular evaluations, for the reason that schedules do. */
    bool has_mark;
    double mark;
    size_t stale;
} fm_best;

/* Whether the round is the best so far. A tie is not, and a score of NaN counts for nothing. */
bool fm_best_observe(fm_best *best, const fm_experiment *experiment, size_t round, fm_score score);

static inline bool fm_best_is_out_of_patience(const fm_best *best, const fm_experiment *experiment)
{
    return experiment->eval.patience > 0 && best->stale >= experiment->eval.patience;
}

void fm_put_best(fm_buffer *buffer, const fm_best *best);
void fm_get_best(fm_reader *reader, fm_best *best);

#endif
