/* Waiting for a deployed run's nodes and shards, and saying who is missing. */
#ifndef FM_AGGREGATOR_ROLL_CALL_H
#define FM_AGGREGATOR_ROLL_CALL_H

#include "aggregator/server.h"

typedef struct fm_roll_call {
    size_t nodes; /* that it takes to start */
    double patience;
    bool under_way; /* the nodes then get one lease to come back, and are done without */
} fm_roll_call;

/*
 * Before the rounds: until they have joined, and found that the run fits them. A run that has begun
 * waits only for nodes that it has had and that are not revoked, unless its quorum needs more. No
 * run goes on without a shard.
 */
FM_CHECKED fm_status fm_roll_call_await(fm_server *server, fm_roll_call call, fm_error *error);

/* What was last said of a round's wait. Starts as {0}. */
typedef struct fm_reminder {
    fm_wait wait;
    size_t absent;
} fm_reminder;

/* During the rounds: logs that one waits for parties that are not there, unless that is no news. */
void fm_roll_call_remind(fm_reminder *last, const fm_server *server);

#endif
