/*
 * The aggregator as a daemon. It waits for nodes, runs the rounds and commits each, tells the nodes
 * that the run has ended, and only then records it as finished. So wherever it is killed, the same
 * command goes on.
 */
#ifndef FM_AGGREGATOR_DAEMON_H
#define FM_AGGREGATOR_DAEMON_H

#include "aggregator/run.h"
#include "aggregator/server.h"

/* All of it is borrowed for the daemon's lifetime. */
typedef struct fm_aggregator_daemon_options {
    fm_run_request run;
    fm_list listen; /* of URLs */
    fm_security security;
    const char *http; /* NULL for none */
    size_t min_nodes; /* to start with; 0 for all */
    double patience;  /* the seconds to wait for them */
    double lease;
    size_t most_connections; /* 0: enough for the nodes */
    size_t most_uploads;
    size_t most_rate;
    size_t own_shards; /* that will join from this process, at FM_INNER_URL */
    fm_log log;
} fm_aggregator_daemon_options;

typedef struct fm_aggregator_daemon fm_aggregator_daemon;

/* Checks everything and listens, and only then adds the run to the records, or reopens it. */
FM_CHECKED fm_status fm_aggregator_daemon_create(fm_aggregator_daemon **out,
                                                 const fm_aggregator_daemon_options *options,
                                                 fm_error *error);
void fm_aggregator_daemon_destroy(fm_aggregator_daemon *daemon);
FM_DEFINE_CLEANUP(fm_aggregator_daemon, fm_aggregator_daemon_destroy)

const fm_run *fm_aggregator_daemon_run_of(const fm_aggregator_daemon *daemon);

/*
 * Once. The records say how it ended. `seconds` is from the first round until the last is stored.
 */
FM_CHECKED fm_status fm_aggregator_daemon_run(double *seconds, fm_aggregator_daemon *daemon,
                                              fm_watcher watcher, fm_error *error);

#endif
