/* The learning rate of each round: a linear warm-up, and then a decay. */
#ifndef FM_ALGORITHMS_SCHEDULE_H
#define FM_ALGORITHMS_SCHEDULE_H

#include "base/options.h"
#include "base/score.h"

typedef struct fm_warmup {
    size_t rounds;
    double from;
} fm_warmup;

/* The `lr` section of an experiment. */
typedef struct fm_schedule {
    double base;
    fm_warmup warmup;
    fm_part decay;
} fm_schedule;

extern const fm_option fm_schedule_options[];

/* Which score a schedule follows. */
typedef enum fm_watch {
    FM_WATCH_NOTHING = 0,
    FM_WATCH_TEST,    /* the aggregator: the global model on the test set */
    FM_WATCH_HOLDOUT, /* the aggregator: the nodes' own models on their holdouts, pooled */
    FM_WATCH_NODE,    /* each node: its own model on its holdout */
} fm_watch;

/* What a schedule has learnt from the scores so far. Starts as {0}. */
typedef struct fm_plateau {
    bool started;
    double best;
    size_t stale; /* evaluations since the last improvement or cut */
    size_t cuts;
} fm_plateau;

/* Fills in the defaults that depend on the rest of the experiment. */
void fm_schedule_complete(fm_schedule *schedule, size_t rounds, bool has_holdout,
                          fm_criterion criterion);

/* Whether it needs to know the last round, and was completed with 0 for that. */
bool fm_schedule_lacks_end(const fm_schedule *schedule);

fm_watch fm_schedule_watch(const fm_schedule *schedule);

/* What it goes by there; 0 if it watches nothing. */
fm_criterion fm_schedule_criterion(const fm_schedule *schedule);

/* The rate of the round that follows `finished` rounds, before any cut. */
double fm_schedule_rate(const fm_schedule *schedule, size_t finished);

/* `rate` after the cuts that `plateau` has made. */
double fm_schedule_cut(const fm_schedule *schedule, const fm_plateau *plateau, double rate);

/* Takes in the watched score of `round`. Scores of the warm-up and undefined ones do not count. */
void fm_schedule_observe(const fm_schedule *schedule, fm_plateau *plateau, size_t round,
                         fm_score score);

void fm_put_plateau(fm_buffer *buffer, const fm_plateau *plateau);
void fm_get_plateau(fm_reader *reader, fm_plateau *plateau);

#endif
