/* Runs a switchboard on a port, and its aggregator to the end: records rounds, and checkpoints. */
#ifndef FM_AGGREGATOR_SERVER_H
#define FM_AGGREGATOR_SERVER_H

#include "aggregator/pace.h"
#include "aggregator/switchboard.h"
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

/* Whoever owns the server: what it does at every turn, and what it adds to a checkpoint. */
typedef struct fm_keeper {
    fm_status (*tend)(void *context, fm_error *error);
    fm_status (*save)(void *context, fm_error *error);
    size_t (*unsaved_bytes)(void *context); /* NULL if they are few */
    void *context;
} fm_keeper;

/* Starts with the fields up to `watcher`, and the board's but its outlet. Must not be moved. */
typedef struct fm_server {
    fm_switchboard board;
    fm_port *port; /* NULL if the keeper talks to the hosts, as it tends */
    fm_recorder *recorder;
    fm_state *state;            /* the aggregator's */
    double checkpoint_interval; /* see pace.h */
    fm_keeper keeper;
    fm_watcher watcher;

    /*
     * The seconds that it has listened for. Time in which it was testing a model, or suspended, is
     * not held against any node's lease or deadline.
     */
    double now;
    double last_turn;
    fm_pace pace;
    size_t saved_round;
    bool diverged; /* which no resume will mend */
} fm_server;

void fm_server_open(fm_server *server);
void fm_server_cleanup(fm_server *server);

/* Answers what can be, and takes one request if one comes soon. For before and after the rounds. */
FM_CHECKED fm_status fm_server_turn(fm_server *server, fm_error *error);

/* The rest need the aggregator. Its deadlines go by the server's clock only if it has strangers. */

/* Until so many rounds have finished, or patience runs out. */
FM_CHECKED fm_status fm_server_run(fm_server *server, size_t rounds, fm_error *error);
FM_CHECKED fm_status fm_server_checkpoint(fm_server *server, fm_error *error);

/* Records the run as finished. Any other end is the caller's to record. */
FM_CHECKED fm_status fm_server_finish(fm_server *server, fm_error *error);

#endif
