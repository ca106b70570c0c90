/*
 * Messages over nng's request and reply pattern, in raw mode: nng routes, and never resends.
 *
 * A port is the aggregator's end. It can hold any number of requests unanswered, at no cost in
 * threads. A link is one worker's end, with one request out at a time.
 */
#ifndef FM_PROTOCOL_TRANSPORT_H
#define FM_PROTOCOL_TRANSPORT_H

#include "protocol/message.h"

/* A message as it arrived. Starts as {0}. `bytes` is aligned for floats. */
typedef struct fm_parcel {
    fm_bytes bytes; /* empty if nothing came */
    struct nng_msg *owner;
} fm_parcel;

void fm_parcel_cleanup(fm_parcel *parcel);

/* Where the answer to a request goes. */
typedef struct fm_caller {
    size_t size;
    uint8_t route[64];
} fm_caller;

/* For one thread. */
typedef struct fm_port fm_port;

FM_CHECKED fm_status fm_port_create(fm_port **out, const char *url, fm_error *error);
void fm_port_destroy(fm_port *port);
FM_DEFINE_CLEANUP(fm_port, fm_port_destroy)

/* Waits for a request, for at most a twentieth of a second. Replaces what `parcel` held. */
FM_CHECKED fm_status fm_port_receive(fm_port *port, fm_parcel *parcel, fm_caller *caller,
                                     fm_error *error);

/* An answer to a caller that has gone is dropped without a word. */
FM_CHECKED fm_status fm_port_answer(fm_port *port, const fm_caller *caller,
                                    const fm_message *message, fm_error *error);

/* For one thread, but for fm_link_hang_up. */
typedef struct fm_link fm_link;

FM_CHECKED fm_status fm_link_create(fm_link **out, const char *url, fm_error *error);
void fm_link_destroy(fm_link *link);
FM_DEFINE_CLEANUP(fm_link, fm_link_destroy)

/*
 * Sends `request`, and waits for the answer until `patience` seconds of running time have passed.
 * What `parcel` held is given up once the request is made, so the request may point into it.
 */
FM_CHECKED fm_status fm_link_call(fm_link *link, fm_parcel *parcel, const fm_message *request,
                                  double patience, fm_error *error);

/*
 * From any thread: makes all later calls end with FM_STOPPED, and so the one under way unless its
 * answer comes within a twentieth of a second.
 */
void fm_link_hang_up(fm_link *link);

#endif
