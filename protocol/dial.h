/*
 * One connection to a port, from its dialling to its end. It has a socket of its own, so
 * nothing that was queued for one connection can reach the next. For one thread.
 *
 * Only that thread closes the socket, and never during a send or a receive: one that starts while
 * a raw socket closes is left waiting on a queue that nng then frees, and its timeout brings the
 * process down.
 */
#ifndef FM_PROTOCOL_DIAL_H
#define FM_PROTOCOL_DIAL_H

#include "protocol/tls.h"
#include "protocol/url.h"

typedef struct fm_dial fm_dial;

/*
 * Does not wait for the connection. `party` is the title of whom it dials, or NULL for the
 * aggregator. It and `url` are borrowed for the dial's lifetime.
 */
FM_CHECKED fm_status fm_dial_create(fm_dial **out, const fm_url *url, const fm_tls *tls,
                                    size_t largest_message, const char *party, fm_error *error);
void fm_dial_destroy(fm_dial *dial);
FM_DEFINE_CLEANUP(fm_dial, fm_dial_destroy)

/* A send on it waits for the connection, for at most a tick. */
nng_socket fm_dial_socket(const fm_dial *dial);

/* Whether it has connected. Waits for that, or for its failure, for at most a tick. */
bool fm_dial_await(fm_dial *dial);

/* Once it has, under TLS: who is at the other end. */
FM_CHECKED fm_status fm_dial_peer(fm_identity *peer, const fm_dial *dial, fm_error *error);

/* Whether the connection has failed or ended. */
bool fm_dial_is_over(const fm_dial *dial);

/* Why it is over: FM_INVALID for a certificate that is known to be refused, or else FM_FAILED. */
FM_CHECKED fm_status fm_dial_explain(const fm_dial *dial, fm_error *error);

#endif
