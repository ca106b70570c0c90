/* Runs an aggregator to the end: serves its tasks, records its rounds, and checkpoints. */
#ifndef FM_AGGREGATOR_SERVER_H
#define FM_AGGREGATOR_SERVER_H

#include "aggregator/aggregator.h"
#include "protocol/transport.h"
#include "records/recorder.h"

typedef enum fm_stop_request {
    FM_GO_ON = 0,
    FM_STOP_SOON, /* once no finished round would be lost: now, or at the end of this round */
    FM_STOP_NOW,  /* and let a resume go back to the last checkpoint */
} fm_stop_request;

/* Whoever watches the run. Called on the server's thread; each function may be NULL. */
typedef struct fm_watcher {
    void (*progress)(void *context, double rounds);
    void (*round)(void *context, const fm_round_report *report); /* once it is recorded */
    void *context;
    const atomic_int *stop; /* an fm_stop_request, which a signal handler may set */
} fm_watcher;

/* Nodes that live and die with the server, so that their state is part of its checkpoints. */
typedef struct fm_lodgers {
    fm_status (*check)(void *context, fm_error *error);
    size_t (*unsaved_bytes)(void *context);
    fm_status (*save)(void *context, fm_error *error);
    void *context;
} fm_lodgers;

typedef struct fm_server {
    fm_aggregator *aggregator;
    fm_state *state; /* the aggregator's */
    size_t rounds;
    fm_port *port;
    fm_recorder *recorder;
    double checkpoint_interval; /* see pace.h */
    fm_lodgers lodgers;
    fm_watcher watcher;
} fm_server;

/* On success the run is recorded as finished. Any other end is the caller's to record. */
FM_CHECKED fm_status fm_server_run(const fm_server *server, fm_error *error);

#endif
