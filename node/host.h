/*
 * A host runs a range of nodes on a few threads. Each thread has a link and a desk of its own, and
 * loops: it asks the aggregator for a task, borrows that node's state, steps the node, and sends
 * the update as its next request. No thread waits for another node, and none belongs to one.
 *
 * The simulator is a host with all the nodes. An MPI rank is a host with a slice of them, and an
 * agent. A daemon is a host with one node, and a journal.
 */
#ifndef FM_NODE_HOST_H
#define FM_NODE_HOST_H

#include "node/journal.h"
#include "node/node.h"
#include "node/office/office.h"
#include "protocol/messenger.h"

/*
 * Stands in for the aggregator, in the host's own process. It takes a poll or an update from one of
 * the threads, and waits until it has an answer, which lasts until that thread asks again.
 */
typedef struct fm_agent {
    fm_status (*ask)(void *context, fm_message *answer, const fm_message *request, size_t thread,
                     fm_error *error);
    void *context;
} fm_agent;

/* All of it is borrowed for the host's lifetime. */
typedef struct fm_host_options {
    fm_messenger messenger; /* not opened; each thread has one like it, with the host's own stop */
    fm_agent agent;         /* optional: it is then asked instead, and only the badge counts */
    size_t threads;
    const fm_setup *setup;
    const fm_partition *partition;
    const fm_dataset *test;
    fm_store *store;
    fm_post post; /* only for a route that uses it */

    /* These may be set only for a host with one thread: */
    fm_journal *journal;
    fm_office *office; /* its post is then the one */
    fm_pool *pool;
    fm_log log; /* is told when a round has gone on without the node */
} fm_host_options;

typedef struct fm_host fm_host;

/* The threads start at once, and work until they are dismissed or one of them fails. */
FM_CHECKED fm_status fm_host_create(fm_host **out, const fm_host_options *options, fm_error *error);

/* Cuts short any task under way, and waits for the threads. */
void fm_host_destroy(fm_host *host);
FM_DEFINE_CLEANUP(fm_host, fm_host_destroy)

typedef struct fm_host_news {
    fm_message_type dismissal; /* END or STALE, once the aggregator has said so */
    size_t working;            /* threads that have a task */
    size_t tasks;              /* done so far */
    size_t round;              /* of the last one */
} fm_host_news;

/* The first failure of any thread so far. Thread-safe, as is the next. */
FM_CHECKED fm_status fm_host_check(fm_host_news *news, fm_host *host, fm_error *error);

/*
 * For a host with a journal: gives up a task from before `key`, and goes back to the last commit.
 */
void fm_host_catch_up(fm_host *host, fm_task_key key);

#endif
