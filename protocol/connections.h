/* A port's open connections: who each is, and whether it keeps to the limits. Thread-safe. */
#ifndef FM_PROTOCOL_CONNECTIONS_H
#define FM_PROTOCOL_CONNECTIONS_H

#include "protocol/runtime.h"
#include "protocol/transport.h"

typedef struct fm_connections fm_connections;

/* Keeps the limits and the log of `options`. */
FM_CHECKED fm_status fm_connections_create(fm_connections **out, const fm_port_options *options,
                                           fm_error *error);
void fm_connections_destroy(fm_connections *all);

/* For nng_pipe_notify and fm_subscription, with the connections as their context. */
void fm_connections_on_pipe(nng_pipe pipe, nng_pipe_ev event, void *context);
void fm_connections_on_notice(void *context, const fm_notice *notice);

/*
 * Notes a request of `size` bytes, and fills in who the caller is, and its haste. False if the
 * request is to be dropped, as its connection has been or now is.
 */
bool fm_connections_hear(fm_connections *all, fm_caller *caller, nng_pipe pipe, size_t size);

/* Notes an answer. Silence counts from here. */
void fm_connections_answer(fm_connections *all, nng_pipe pipe);

/* Lets `seconds` pass, and closes the connections that have been silent for too long. */
void fm_connections_age(fm_connections *all, double seconds);

/* Closes those that have ended without nng noticing. It costs a system call for each under TLS. */
void fm_connections_sweep(fm_connections *all);

/* Whether an answer may still be on its way: one went lately to a peer that is still there. */
bool fm_connections_are_sending(fm_connections *all);

fm_port_counts fm_connections_count(fm_connections *all);

#endif
