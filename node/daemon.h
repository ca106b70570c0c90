/*
 * A node as a daemon. It dials out, takes the aggregator's offer, joins, and is then a host with
 * one node, while this thread keeps its lease on a connection of its own. A shard is the same,
 * without rows.
 */
#ifndef FM_NODE_DAEMON_H
#define FM_NODE_DAEMON_H

#include "node/office/office.h"

typedef struct fm_node_daemon_options {
    const char *url;
    fm_security security;
    const char *data; /* NULL for a shard */
    const char *state;
    size_t id;        /* among the nodes, or among the shards; 0 for any */
    const char *name; /* may be NULL, as may the next four */
    json_t *local_model;
    const char *http;
    const char *listen;    /* for a route that has others come to its office */
    const char *advertise; /* HOST or HOST:PORT, where they find that */
    fm_office_limits limits;
    size_t lodger; /* for a shard inside another daemon: which of that one's it is, from 1 */
    size_t threads;
    size_t memory;   /* 0: what the machine has */
    double patience; /* the seconds of an outage that it sits out, unless it stays */
    bool stay;
    fm_log log;
    const atomic_int *stop;
} fm_node_daemon_options;

static inline bool fm_node_daemon_is_shard(const fm_node_daemon_options *options)
{
    return !options->data;
}

/* Until the run ends; or if it stays, until it is stopped or can do no more. */
FM_CHECKED fm_status fm_node_daemon_run(const fm_node_daemon_options *options, fm_error *error);

#endif
