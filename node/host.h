/*
 * A host runs a range of nodes on a few threads. Each thread has a link and a desk of its own, and
 * loops: it asks the aggregator for a task, borrows that node's state, steps the node, and sends
 * the update as its next request. No thread waits for another node, and none belongs to one.
 */
#ifndef FM_NODE_HOST_H
#define FM_NODE_HOST_H

#include "node/node.h"
#include "node/store.h"

/* All of it is borrowed for the host's lifetime. */
typedef struct fm_host_options {
    const char *url; /* of an aggregator that is listening */
    size_t threads;
    fm_node_range served;
    const fm_setup *setup;
    const fm_partition *partition;
    const fm_dataset *test;
    fm_store *store;
} fm_host_options;

typedef struct fm_host fm_host;

/* The threads start at once, and work until the run ends or one of them fails. */
FM_CHECKED fm_status fm_host_create(fm_host **out, const fm_host_options *options, fm_error *error);

/* Cuts short any task under way, and waits for the threads. */
void fm_host_destroy(fm_host *host);
FM_DEFINE_CLEANUP(fm_host, fm_host_destroy)

/* The first failure of any thread so far. Thread-safe. */
FM_CHECKED fm_status fm_host_check(fm_host *host, fm_error *error);

#endif
