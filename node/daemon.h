/*
 * A node as a daemon. It dials out, takes the aggregator's offer, joins, and is then a host with
 * one node, while this thread keeps its lease on a connection of its own.
 */
#ifndef FM_NODE_DAEMON_H
#define FM_NODE_DAEMON_H

#include "protocol/transport.h"

typedef struct fm_node_daemon_options {
    const char *url;
    fm_security security;
    const char *data;
    const char *state;
    size_t id;        /* 0 for any */
    const char *name; /* may be NULL, as may the next two */
    json_t *local_model;
    const char *http;
    size_t threads;
    size_t memory;   /* 0: what the machine has */
    double patience; /* the seconds of an outage that it sits out, unless it stays */
    bool stay;
    fm_log log;
    const atomic_int *stop;
} fm_node_daemon_options;

/* Until the run ends; or if it stays, until it is stopped or can do no more. */
FM_CHECKED fm_status fm_node_daemon_run(const fm_node_daemon_options *options, fm_error *error);

#endif
