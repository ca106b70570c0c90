/* Before a deployed run's rounds: waiting for its nodes and shards, and saying who is missing. */
#ifndef FM_AGGREGATOR_ROLL_CALL_H
#define FM_AGGREGATOR_ROLL_CALL_H

#include "aggregator/server.h"

typedef struct fm_roll_call {
    size_t nodes; /* that it takes to start */
    double patience;
    bool under_way; /* the nodes then get one lease to come back, and are done without */
} fm_roll_call;

/* Until they have joined, and found that the run fits them. No run goes on without a shard. */
FM_CHECKED fm_status fm_roll_call_await(fm_server *server, fm_roll_call call, fm_error *error);

#endif
