/* One address of a socket: taking it, and keeping it sound. */
#ifndef FM_PROTOCOL_LISTEN_H
#define FM_PROTOCOL_LISTEN_H

#include "base/bytes.h"
#include "base/log.h"
#include "protocol/tls.h"
#include "protocol/url.h"

/* Starts with its first three fields. It stops listening when its socket closes. */
typedef struct fm_listener {
    nng_socket socket;
    const fm_tls *tls;
    fm_url url;

    fm_url_text bound;
    nng_listener handle; /* {0} while it does not listen */

    /* Of ino_t: the connections that were held past their end. */
    fm_buffer ended;    /* at the last look */
    fm_buffer hopeless; /* when it last listened anew; those that are left, nng will never free */
} fm_listener;

/* Takes the first free one of the URL's ports. */
FM_CHECKED fm_status fm_listener_start(fm_listener *listener, fm_error *error);
void fm_listener_cleanup(fm_listener *listener);

/*
 * For about once a second. If a peer drops just after its TLS handshake and before its greeting,
 * nng keeps the connection's file, has no pipe to close it by, and lets go only when the listener
 * closes. So this listens anew: when that cuts no one off, or else once many are held.
 */
void fm_listener_tend(fm_listener *listener, fm_log log);

/* Turns the code that binding gave into a status, and says what to do about it. */
FM_CHECKED fm_status fm_listen_check(int code, fm_error *error);

#endif
