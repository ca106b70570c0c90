/*
 * The inside of the aggregator, which three files share: its rounds, its tasks and its checkpoint.
 */
#ifndef FM_AGGREGATOR_MACHINE_H
#define FM_AGGREGATOR_MACHINE_H

#include "aggregator/aggregator.h"
#include "aggregator/backlog.h"
#include "aggregator/ledger.h"
#include "aggregator/queue.h"

typedef enum fm_phase {
    FM_BETWEEN_ROUNDS,
    FM_SEALING,    /* a noised model waits for its checkpoint, before anyone sees it */
    FM_GATHERING,  /* until a quorum is there to draw */
    FM_EXCHANGING, /* as the algorithm asks */
    FM_EVALUATING,
    FM_TUNING,
} fm_phase;

struct fm_aggregator {
    uint64_t run;
    fm_roster roster;
    fm_aggregator_context context;
    const fm_experiment *experiment;
    const fm_aggregator_half *algorithm;
    void *half;
    fm_accountant accountant; /* under privacy */

    /* What a checkpoint holds, besides what the half keeps in the state: */
    size_t finished;
    double now;
    double best_merit; /* of the global model; -INFINITY until it has one */
    fm_plateau plateau;
    fm_backlog backlog;

    /* The round under way; while it is sealing, a checkpoint holds what is left of it: */
    fm_phase phase;
    double began;
    fm_round round;
    fm_buffer members;
    fm_buffer missed; /* of fm_member, in rising order */
    fm_exchange exchange;
    fm_queue queue;
    size_t merged; /* the updates of this exchange that counted, and had rows behind them */
    fm_ledger ledger;
    size_t trained;
};

/* Starts the round after the finished ones. */
void fm_aggregator_open_round(fm_aggregator *a);

static inline bool fm_nodes_have_scores(const fm_experiment *experiment)
{
    return experiment->data.holdout > 0 || experiment->eval.node_test;
}

#endif
