/*
 * A node's state machine: a task goes in, its state changes, and an update comes out. It does no
 * I/O and reads no clock, so a node gives the same bits wherever and whenever it is run.
 * A shard is a node without rows.
 */
#ifndef FM_NODE_NODE_H
#define FM_NODE_NODE_H

#include "algorithms/algorithm.h"
#include "protocol/message.h"

/* All of it is lent by the host, for one task. */
typedef struct fm_node {
    const fm_setup *setup;
    size_t number;
    fm_share share;
    const fm_dataset *test;
    fm_state *state;
    void *desk;
    const atomic_bool *stop;
    fm_pool *pool; /* may be NULL */
    fm_post post;
} fm_node;

/* The update's payload lasts until the desk's next task. A failure spoils the state. */
FM_CHECKED fm_status fm_node_step(fm_message *update, const fm_node *node, const fm_message *task,
                                  fm_error *error);

#endif
