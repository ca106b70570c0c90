/* The watch for a run's best round, and for the round in which its patience runs out. */
#ifndef FM_AGGREGATOR_VIGIL_H
#define FM_AGGREGATOR_VIGIL_H

#include "algorithms/algorithm.h"

/* Whether the aggregator has a whole global model. These three use no setup, state or pool. */
bool fm_vigil_has_global(const fm_experiment *experiment, const fm_aggregator_context *context);

/* By eval.on; or else the test set if a global model can be put to one; or else the holdouts. */
fm_judge fm_vigil_judge(const fm_experiment *experiment, const fm_aggregator_context *context);

/* Refuses an eval.on or eval.patience that would have nothing to go by. */
FM_CHECKED fm_status fm_vigil_check(const fm_experiment *experiment,
                                    const fm_aggregator_context *context, fm_error *error);

/* Starts as {0}. */
typedef struct fm_vigil {
    size_t best_round; /* 0 until there is a score */
    double best_merit;

    /* Patience follows only the regular evaluations, for the reason that schedules do. */
    bool has_mark;
    double mark;
    size_t stale;
} fm_vigil;

/* Whether the round is the best so far. A tie is not, and a score of NaN counts for nothing. */
bool fm_vigil_observe(fm_vigil *vigil, const fm_experiment *experiment, size_t round,
                      fm_score score);

static inline bool fm_vigil_is_over(const fm_vigil *vigil, const fm_experiment *experiment)
{
    return experiment->eval.patience > 0 && vigil->stale >= experiment->eval.patience;
}

void fm_put_vigil(fm_buffer *buffer, const fm_vigil *vigil);
void fm_get_vigil(fm_reader *reader, fm_vigil *vigil);

#endif
