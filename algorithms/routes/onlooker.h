/*
 * What gossip and the relay share on the aggregator, which only looks on. In an evaluated round of
 * a simulation it asks nodes for their memes, and takes the plain mean for the global model; no
 * node ever gets that. Deployed, it holds no model.
 */
#ifndef FM_ALGORITHMS_ROUTES_ONLOOKER_H
#define FM_ALGORITHMS_ROUTES_ONLOOKER_H

#include "algorithms/mean.h"
#include "algorithms/referee.h"

enum {
    FM_TASK_SHOW = FM_TASK_OWN /* its update is a meme */
};

/* Starts as {0}. It comes first in its half's struct, for the referee's hooks. */
typedef struct fm_onlooker {
    fm_referee referee; /* empty if it is deployed */
    fm_aggregator_context context;
    fm_round round;
    fm_buffer heard; /* see complaints.h */

    float *global; /* in the state; NULL if it is deployed, and then the rest is empty too */
    float *zeros;
    fm_mean *mean;
    size_t asked;
    size_t shown;
} fm_onlooker;

FM_CHECKED fm_status fm_onlooker_open(fm_onlooker *onlooker, fm_aggregator_context context,
                                      fm_error *error);
void fm_onlooker_cleanup(fm_onlooker *onlooker);

/* The exchange in which `members` show their memes; or none, if this round has no such. */
fm_exchange fm_onlooker_ask(fm_onlooker *onlooker, const fm_member *members, size_t count);
void fm_onlooker_accept(fm_onlooker *onlooker, fm_rejection *rejection, fm_bytes meme);
FM_CHECKED fm_status fm_onlooker_close(fm_onlooker *onlooker, fm_error *error);

size_t fm_onlooker_memory(const fm_setup *setup, size_t threads);

#endif
