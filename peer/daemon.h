/*
 * Gossip with no aggregator. A peer is a node with a private one, whose rounds are of that node
 * alone and whose records lie in the node's state folder. It commits each round before it posts the
 * next meme, so wherever it is killed, the same command goes on.
 */
#ifndef FM_PEER_DAEMON_H
#define FM_PEER_DAEMON_H

#include "aggregator/run.h"
#include "aggregator/server.h"
#include "node/office/office.h"

/* All of it is borrowed for the peer's lifetime. */
typedef struct fm_peer_options {
    const char *experiment;
    fm_list assignments;
    size_t id;
    const char *peers; /* see list.h */
    const char *data;
    const char *state;
    const char *listen; /* NULL for its own address in the list */
    fm_security security;
    fm_office_limits limits;
    const char *http; /* NULL for none */
    size_t threads;
    double patience; /* the seconds to wait for the others, before the first round */
    fm_log log;
} fm_peer_options;

typedef struct fm_peer fm_peer;

/* Checks all that it can alone, and only then adds the run to the folder, or reopens it. */
FM_CHECKED fm_status fm_peer_create(fm_peer **out, const fm_peer_options *options, fm_error *error);
void fm_peer_destroy(fm_peer *peer);
FM_DEFINE_CLEANUP(fm_peer, fm_peer_destroy)

const fm_run *fm_peer_run_of(const fm_peer *peer);

/* Once. The records say how it ended. `seconds` is that of its rounds. */
FM_CHECKED fm_status fm_peer_run(double *seconds, fm_peer *peer, fm_watcher watcher,
                                 fm_error *error);

#endif
