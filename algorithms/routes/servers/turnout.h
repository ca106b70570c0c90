/* The aggregator's list of a round's pushes: whose count, and which of those a shard refused. */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_TURNOUT_H
#define FM_ALGORITHMS_ROUTES_SERVERS_TURNOUT_H

#include "algorithms/routes/servers/orders.h"

/* Starts with its first field. */
typedef struct fm_turnout {
    const fm_setup *setup;
    fm_buffer pushes; /* of fm_push, for each member */
    fm_buffer vetoes;
} fm_turnout;

void fm_turnout_cleanup(fm_turnout *turnout);

/* No member has pushed yet. */
FM_CHECKED fm_status fm_turnout_open(fm_turnout *turnout, const fm_round *round, fm_error *error);

/* Takes a worker's update, or says why not. */
void fm_turnout_add(fm_turnout *turnout, fm_rejection *rejection, fm_answer answer, size_t round);

/* None of the pushes count after all. */
void fm_turnout_clear(fm_turnout *turnout);

/* Takes the vetoes that end the answer of `shard`. Any but of a push that counts fail `reader`. */
void fm_turnout_hear(fm_turnout *turnout, fm_reader *reader, size_t shard);

/*
 * Once all shards have answered: strikes out and records the pushes that any has refused, and says
 * whether they must merge again. Fails if too few are left.
 */
FM_CHECKED fm_status fm_turnout_strike(bool *merges_again, fm_turnout *turnout,
                                       const fm_round *round, fm_error *error);

fm_list fm_turnout_pushes(const fm_turnout *turnout);

/* Of the pushes that count. */
size_t fm_turnout_steps(const fm_turnout *turnout);

#endif
