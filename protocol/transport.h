/*
 * Messages over nng's request and reply pattern, in raw mode: nng routes, and never resends.
 *
 * A port is the aggregator's end, or an office's. It can hold any number of requests unanswered, at
 * no cost in threads. A link is a worker's end, with one request out at a time. Neither looks
 * inside a message.
 */
#ifndef FM_PROTOCOL_TRANSPORT_H
#define FM_PROTOCOL_TRANSPORT_H

#include "base/log.h"
#include "base/options.h"
#include "protocol/message.h"

#include <stdatomic.h>

/* A message as it arrived. Starts as {0}. `bytes` is aligned for floats. */
typedef struct fm_parcel {
    fm_bytes bytes;
    struct nng_msg *owner; /* NULL if nothing came */
} fm_parcel;

void fm_parcel_cleanup(fm_parcel *parcel);

/* Who sent a request, and where its answer goes. */
typedef struct fm_caller {
    size_t size;
    uint8_t route[64];
    char name[65];    /* from its certificate; empty without TLS */
    char address[64]; /* for people: "192.0.2.1:40312" */
    uint64_t serial;  /* of its certificate; 0 if that shows none */
    bool revoked;     /* its certificate is, so it must be told so and nothing else */
    bool hasty;       /* its connection is over the rate */
} fm_caller;

/* Where an aggregator listens for the shards in its own process. */
#define FM_INNER_URL "inproc://aggregator"

/* What both ends need to know to keep a connection safe. */
typedef struct fm_security {
    const char *certs; /* a folder from `fedmeme certs issue`, or NULL */
    bool insecure;     /* allows plain TCP beyond loopback */
} fm_security;

/* All of it is borrowed for the port's lifetime. A limit of 0 is none. */
typedef struct fm_port_options {
    fm_list urls; /* of const char * */
    fm_security security;
    size_t largest_message;
    size_t most_connections;
    size_t most_rate;    /* requests a second from one connection, and as many at once */
    double idle_seconds; /* a connection with no request or answer for longer is closed */
    fm_log log;
    bool is_office;       /* a party's, so any certificate will do for it */
    const char *crl_copy; /* under TLS, where to keep the newest revocation list; may be NULL */
} fm_port_options;

/* For one thread; but any thread may answer, one at a time. */
typedef struct fm_port fm_port;

FM_CHECKED fm_status fm_port_create(fm_port **out, const fm_port_options *options, fm_error *error);

/* Gives answers up to half a second to leave, or until their peers have hung up. */
void fm_port_destroy(fm_port *port);
FM_DEFINE_CLEANUP(fm_port, fm_port_destroy)

/* The URL at `index` in the options, with the port that was bound. */
const char *fm_port_url(const fm_port *port, size_t index);

/* The name in its own certificate; empty without TLS. */
const char *fm_port_name(const fm_port *port);

/* By the list as it was last read. False without TLS, and for a serial of 0. */
bool fm_port_has_revoked(const fm_port *port, uint64_t serial);

typedef struct fm_port_counts {
    size_t connections; /* now */
    size_t refused;     /* connections, since the start */
} fm_port_counts;

fm_port_counts fm_port_count(fm_port *port);

/*
 * Waits for a request, for at most a twentieth of a second. Replaces what `parcel` held. A request
 * whose connection has closed since is dropped. Silent and dead connections are closed, and
 * revocations read, only in here: so call it often, also when nothing is expected.
 */
FM_CHECKED fm_status fm_port_receive(fm_port *port, fm_parcel *parcel, fm_caller *caller,
                                     fm_error *error);

/* Never waits for a peer. An answer to a caller that has gone is dropped without a word. */
FM_CHECKED fm_status fm_port_answer(fm_port *port, const fm_caller *caller,
                                    const fm_message *message, fm_error *error);

/* A party whose office is dialled. */
typedef struct fm_addressee {
    const char *title; /* for people: "node 3" */
    const char *name;  /* under TLS, nothing is sent unless a certificate in force has it */
} fm_addressee;

/* All of it is borrowed for the link's lifetime. */
typedef struct fm_link_options {
    const char *url;
    fm_security security;
    size_t largest_message; /* 0 for no limit */
    double timeout;         /* seconds for one call, dialling included */
    const atomic_int *stop; /* once it is not 0, calls end with FM_STOPPED; may be NULL */
    fm_addressee party;     /* {0} for the aggregator */
} fm_link_options;

/* For one thread. */
typedef struct fm_link fm_link;

/* Checks the options and reads the certificates. The first call dials. */
FM_CHECKED fm_status fm_link_create(fm_link **out, const fm_link_options *options, fm_error *error);
void fm_link_destroy(fm_link *link);
FM_DEFINE_CLEANUP(fm_link, fm_link_destroy)

/* The name in its own certificate; empty without TLS. */
const char *fm_link_name(const fm_link *link);

/*
 * One try: dials if need be, sends `request`, and waits for the answer. It is FM_FAILED if another
 * try may do better, at once if the connection breaks; and FM_INVALID if either end has refused the
 * other's certificate. Word of the other end's refusal can be lost, and that try is FM_FAILED. What
 * `parcel` held is given up once the request has been copied.
 */
FM_CHECKED fm_status fm_link_call(fm_link *link, fm_parcel *parcel, const fm_message *request,
                                  fm_error *error);

/* Each for the calls to come. They also end with FM_STOPPED once `*give_up`, which may be NULL. */
void fm_link_set_timeout(fm_link *link, double seconds);
void fm_link_set_give_up(fm_link *link, const atomic_bool *give_up);

#endif
