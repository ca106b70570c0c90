/* A courier on a link: asks until the aggregator has answered, and backs off while it does not. */
#ifndef FM_PROTOCOL_MESSENGER_H
#define FM_PROTOCOL_MESSENGER_H

#include "protocol/courier.h"
#include "protocol/transport.h"

/* For one thread. Starts with its first five fields. */
typedef struct fm_messenger {
    fm_link_options options;
    fm_courier courier;
    double patience;        /* the seconds of an outage that it sits out */
    fm_log log;             /* is told when an outage begins and ends */
    atomic_size_t *cut_off; /* counts those with that log that are in one; NULL without a log */

    fm_link *link;
    fm_parcel parcel;
    size_t outages; /* so far */
} fm_messenger;

/* May be called again, to read the certificates anew. If that fails, it keeps those it has. */
FM_CHECKED fm_status fm_messenger_open(fm_messenger *messenger, fm_error *error);
void fm_messenger_cleanup(fm_messenger *messenger);

/* The answer's payload lasts until the next call. */
FM_CHECKED fm_status fm_messenger_ask(fm_message *answer, fm_messenger *messenger,
                                      const fm_message *request, fm_error *error);

#endif
