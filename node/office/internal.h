/* An office from the inside. */
#ifndef FM_NODE_OFFICE_INTERNAL_H
#define FM_NODE_OFFICE_INTERNAL_H

#include "node/office/counter.h"
#include "node/office/outbox.h"

struct fm_office {
    fm_fittings fittings;
    fm_port *port;
    fm_counter *counter;
    fm_links *links;
    fm_outbox *outbox;
    uint64_t serial; /* of the last letter */

    /* Of the task under way: */
    const atomic_bool *stop;
    double patience; /* that it has left */
};

#endif
