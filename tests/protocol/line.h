/* A port, its log, and calls to it, for the tests of the transport. All is on loopback. */
#ifndef FM_TESTS_LINE_H
#define FM_TESTS_LINE_H

#include "base/text.h"
#include "base/thread.h"
#include "protocol/transport.h"
#include "tests/support/certs.h"

#include <openssl/ssl.h>

#define ANY_TCP "tcp://127.0.0.1:0"
#define ANY_TLS "tls+tcp://127.0.0.1:0"

enum {
    PATIENCE = 30,
    TICKS_OF_PATIENCE = PATIENCE * 20,
    MOST_DIALS = 40, /* until an alert gets through; a busy machine loses a few in a hundred */
};

/* Fails the test if that takes longer than any machine should. */
#define eventually(condition)                  \
    for (int naps = 0; !(condition); naps++) { \
        require(naps < PATIENCE * 1000);       \
        nap();                                 \
    }

void nap(void);

/* Skips the test if this nng is good only for inproc. */
void need_network(void);

/* Starts as {0}, or with limits and certificates in its options. */
typedef struct line {
    fm_port_options options;
    fm_port *port;
    fm_phrase url; /* as it was bound */
} line;

/* Starts a new log too. */
FM_CHECKED fm_status line_try(line *l, const char *url);
void line_open(line *l, const char *url);
void line_cleanup(line *l);

/* Lets the port run for a tick, in which nothing must come. */
void line_idle(const line *l);

/* Of lines "EVENT PEER: MESSAGE". */
size_t times_logged(const char *words);
void await_log(const line *l, const char *words);

fm_caller await_request(const line *l, fm_parcel *parcel);
fm_caller await_poll(const line *l, size_t from);
void send_task(const line *l, fm_caller caller, size_t to);

/* A poll on a thread of its own. Starts as {0}, or with some options or a payload. */
typedef struct call {
    fm_link_options options;
    fm_bytes payload;

    fm_phrase url;
    fm_link *link;
    fm_message request;
    fm_thread thread;
    fm_parcel answer;
    atomic_int stop;
    fm_status status;
    fm_error error;
} call;

/* Creates its link. */
FM_CHECKED fm_status call_try(call *c, const char *url);
void call_start(call *c, const char *url, size_t from);

/* Waits for its end, and fills check_error. */
FM_CHECKED fm_status call_finish(call *c);
fm_message answer_to(call *c);
void call_cleanup(call *c);

/* One whole exchange. Returns who the port took the caller for. */
fm_caller round_trip(const line *l, call *c);

/* A bare TCP connection to the port of `url`, and a bare listener on a free one. */
int raw_connect(const char *url);
int raw_listen(unsigned *port);
void raw_send(int file, const void *data, size_t size);

/*
 * Bound, but not listening. So a port may listen there, and while none does, the system gives that
 * number to no one else, whom a link would then dial.
 */
int raw_reserve(unsigned *port);

/* Both halves of nng's greeting, as a requester. */
void raw_greet(int file);

/* libssl, for a peer that checks nothing: with that bundle's certificate, or for NULL with none. */
SSL_CTX *foreign_tls(const char *certs);
FM_DEFINE_CLEANUP(SSL_CTX, SSL_CTX_free)
FM_DEFINE_CLEANUP(SSL, SSL_free)

unsigned port_of(const char *url);
size_t open_files(void);
size_t open_files_of(pid_t process);

/* The TCP sockets that this process has made. nng closes its own some time after it is asked to. */
size_t open_sockets(void);

#endif
