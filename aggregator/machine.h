/* The inside of the aggregator, which its files share. */
#ifndef FM_AGGREGATOR_MACHINE_H
#define FM_AGGREGATOR_MACHINE_H

#include "aggregator/aggregator.h"
#include "aggregator/backlog.h"
#include "aggregator/best.h"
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

/* How rounds are manned: all that privacy and asynchrony change about that. */
typedef struct fm_lineup {
    size_t to_begin; /* the nodes that must be there */
    size_t wanted;   /* the updates that end training at once */
    size_t quorum;

    bool by_chance;    /* each node is drawn by itself, and the outcome must not show which were */
    bool seals;        /* see fm_aggregator_is_sealing */
    bool carries_over; /* a node that is still training then does so for a later round */
} fm_lineup;

struct fm_aggregator {
    uint64_t run;
    fm_roster roster;
    fm_aggregator_context context;
    const fm_experiment *experiment;
    fm_lineup lineup;
    const fm_aggregator_half *algorithm;
    void *half;

    /* What a checkpoint holds, besides what the half keeps in the state: */
    size_t finished;
    double now;
    fm_best best;
    fm_plateau plateau;
    fm_backlog backlog;
    fm_laggards laggards;

    /* The round under way; while it is sealing, a checkpoint holds what is left of it: */
    fm_phase phase;
    double began;
    fm_round round;
    fm_buffer members;
    fm_buffer missed; /* of fm_member, in rising order */
    fm_ledger ledger;
    size_t trained;

    /* The exchange under way: */
    fm_exchange exchange;
    fm_edition edition;
    fm_queue queue;
    size_t merged;    /* the updates that counted, and had rows behind them */
    size_t staleness; /* the sum of theirs */
};

/* Whether the nodes are strangers, whose answers only time will tell. */
static inline bool fm_aggregator_has_strangers(const fm_aggregator *a)
{
    return a->roster.is_present && !a->roster.arrival;
}

static inline bool fm_aggregator_has_model(const fm_aggregator *a)
{
    return fm_experiment_shows_memes(a->experiment, a->context.is_deployed);
}

/* In rounds.c: starts the round after the finished ones. */
void fm_aggregator_open_round(fm_aggregator *a);

/* In lineup.c: who takes part. */

fm_lineup fm_lineup_of(const fm_experiment *experiment, bool is_deployed);

/* Gives the round its members, unless too few nodes are there yet. */
FM_CHECKED fm_status fm_lineup_gather(bool *gathered, fm_aggregator *a, fm_error *error);

/* Opens the queue for the exchange; and once that is over, sees to those who did not answer. */
FM_CHECKED fm_status fm_lineup_open(fm_aggregator *a, fm_error *error);
FM_CHECKED fm_status fm_lineup_close(fm_aggregator *a, fm_error *error);

/* In between: an asynchronous round does not wait for a node that has been lost. */
void fm_lineup_review(fm_aggregator *a);

/* Takes those out of the round's members, once the algorithm has closed the exchange. */
void fm_lineup_thin_out(fm_aggregator *a);

/* Whether the node has missed no exchange of this round, and can take a task now. */
bool fm_lineup_is_free(const fm_aggregator *a, size_t node);

/* As the last; but a simulated node that has missed an exchange would cost no further deadline. */
bool fm_lineup_may_tune(const fm_aggregator *a, size_t node);

/* Calls off all training for earlier rounds. */
void fm_lineup_recall(fm_aggregator *a);

/* In judging.c: the engine's own exchanges, and its test of the global model. */

FM_CHECKED fm_status fm_judging_open_evaluation(fm_aggregator *a, fm_error *error);
FM_CHECKED fm_status fm_judging_open_tuning(fm_aggregator *a, fm_error *error);

/* Once the nodes are evaluated: tests the global model, and sees whether the round is the best. */
FM_CHECKED fm_status fm_judging_conclude(fm_aggregator *a, fm_error *error);

/* Before a round changes the global model. */
FM_CHECKED fm_status fm_judging_keep_best(fm_aggregator *a, fm_error *error);

/* Lets the schedule see the scores of a round that has closed. */
void fm_judging_follow(fm_aggregator *a);

#endif
