/* The aggregator in the fault simulator: what its daemon does, with a disk that is only memory. */
#ifndef FM_TESTS_AGGREGATOR_PROCESS_H
#define FM_TESTS_AGGREGATOR_PROCESS_H

#include "aggregator/switchboard.h"
#include "tests/sim/faults/audit.h"
#include "tests/sim/faults/network.h"

typedef enum aggregator_stage {
    AGGREGATOR_DOWN,
    AGGREGATOR_AWAITING, /* its nodes */
    AGGREGATOR_RUNNING,
    AGGREGATOR_ENDING,
    AGGREGATOR_EXITED,
} aggregator_stage;

/* Starts with the fields up to `settled`, and must not be moved. */
typedef struct aggregator_process {
    network *network;
    audit *books;
    size_t upload_slots;

    /* On its disk: */
    bool settled; /* the description of the data */
    fm_state checkpoint;
    fm_state annexes[NODES + 1];
    fm_buffer roll;

    aggregator_stage stage;
    size_t asleep_until;
    size_t uptime;
    size_t advanced; /* the uptime that the rounds know of */
    fm_state state;
    fm_reception reception;
    fm_switchboard board;
} aggregator_process;

void aggregator_process_tick(aggregator_process *p);
void aggregator_process_cleanup(aggregator_process *p);

#endif
