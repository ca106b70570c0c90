/* A node in the fault simulator: what its daemon and host do, with a disk that is only memory. */
#ifndef FM_TESTS_NODE_PROCESS_H
#define FM_TESTS_NODE_PROCESS_H

#include "protocol/courier.h"
#include "tests/sim/faults/audit.h"
#include "tests/sim/faults/network.h"

typedef enum node_stage {
    NODE_DOWN,
    NODE_GREETING,
    NODE_JOINING,
    NODE_SETTLING, /* until the data is agreed */
    NODE_HOSTING,
    NODE_PARTING,
    NODE_EXITED,
} node_stage;

/* One request at a time, sent again and again until it is answered. */
typedef struct line {
    fm_courier courier;
    bool busy;
    size_t awaited; /* the number of the call whose answer it takes; 0 for none */
    size_t send_at;
} line;

/* Starts with the fields up to `number`, and must not be moved. */
typedef struct node_process {
    network *network;
    audit *books;
    size_t number;

    /* On its disk: */
    fm_state state;
    fm_state memos;

    bool told; /* that the run has ended */
    node_stage stage;
    size_t asleep_until;
    size_t calls;
    fm_badge badge;
    bool offer_is_settled;
    fm_buffer form;
    line daemon;
    size_t heartbeat_at;

    line host;
    fm_message task; /* of no type while it has none */
    fm_buffer task_payload;
    size_t done_at;
    void *desk;
    fm_buffer rows;
} node_process;

void node_process_tick(node_process *p);
void node_process_cleanup(node_process *p);

#endif
