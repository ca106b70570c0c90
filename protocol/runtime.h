/*
 * What nng has only once in a process, its threads and its log, and all that differs between its
 * versions. Thread-safe.
 *
 * nng tells why a handshake, a dial or a message failed only in its log. This reads the log, and
 * hands each such line as a notice to whoever subscribes to the socket that it is about.
 */
#ifndef FM_PROTOCOL_RUNTIME_H
#define FM_PROTOCOL_RUNTIME_H

#include "protocol/name.h"
#include "protocol/url.h"

#include <nng/nng.h>

typedef enum fm_threads {
    FM_THREADS_FEW,  /* enough for a node's two connections */
    FM_THREADS_MANY, /* in proportion to the processors */
} fm_threads;

/* Comes before any use of nng. The first call in a process decides. */
void fm_runtime_start(fm_threads threads);

/* Refuses all but inproc with an nng whose other transports leak and hang. */
FM_CHECKED fm_status fm_runtime_check(fm_scheme scheme, fm_error *error);

/* Who is at the other end. Without TLS that is no one, {0}; with it, a verified certificate's. */
FM_CHECKED fm_status fm_runtime_peer(fm_identity *peer, nng_pipe pipe, fm_error *error);

/*
 * Whether the connection beneath a pipe has ended. If that happens between two of its reads, nng's
 * TLS overlooks it, and the pipe stays open and waits for ever.
 */
bool fm_runtime_has_ended(nng_pipe pipe);

typedef enum fm_notice_kind {
    FM_NOTICE_DIAL_FAILED,
    FM_NOTICE_STALLED, /* a peer did not finish its handshake in nng's 10 seconds */
    FM_NOTICE_OVERSIZE,

    /* For these nng names no socket, so they go to every subscription that has `tls` set. */
    FM_NOTICE_NO_CERTIFICATE,
    FM_NOTICE_UNTRUSTED,  /* the peer's certificate: another CA's, out of date, or another host's */
    FM_NOTICE_WRONG_ROLE, /* a node's for an aggregator's, or the reverse */
    FM_NOTICE_REJECTED,   /* the peer has turned us down */
    FM_NOTICE_GARBLED,    /* any other failure of a TLS handshake */
} fm_notice_kind;

typedef struct fm_notice {
    fm_notice_kind kind;
    int code;      /* of a failed dial: one of nng's errors */
    uint32_t pipe; /* of an oversize message */
} fm_notice;

/* Must not be moved once started. `hear` runs on nng's threads, and must not call nng. */
typedef struct fm_subscription {
    nng_socket socket;
    bool tls;
    void (*hear)(void *context, const fm_notice *notice);
    void *context;
    struct fm_subscription *next;
} fm_subscription;

void fm_subscription_start(fm_subscription *subscription);

/* Once this returns, `hear` does not run. Takes a subscription that never started. */
void fm_subscription_stop(fm_subscription *subscription);

#endif
