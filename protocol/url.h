/* The addresses that ports and links take, and the rules on which of them are safe. */
#ifndef FM_PROTOCOL_URL_H
#define FM_PROTOCOL_URL_H

#include "base/memory.h"

typedef enum fm_scheme {
    FM_SCHEME_INPROC,
    FM_SCHEME_IPC,
    FM_SCHEME_TCP,
    FM_SCHEME_TLS,
} fm_scheme;

typedef struct fm_url {
    fm_scheme scheme;
    char place[256]; /* a path, or a host without its brackets; "*" is read as 0.0.0.0 */
    unsigned first_port;
    unsigned last_port;
} fm_url;

typedef struct fm_url_text {
    char text[288];
} fm_url_text;

FM_CHECKED fm_status fm_url_parse(fm_url *url, const char *text, fm_error *error);

/* Reads "HOST:PORT" or "HOST:FIRST-LAST", and leaves the scheme as it is. */
FM_CHECKED fm_status fm_url_parse_address(fm_url *url, const char *text, fm_error *error);

/* Each with its first port: "tcp://[::1]:7000", and "[::1]:7000". */
fm_url_text fm_url_format(const fm_url *url);
fm_url_text fm_url_format_address(const fm_url *url);

static inline bool fm_url_has_port(const fm_url *url)
{
    return url->scheme == FM_SCHEME_TCP || url->scheme == FM_SCHEME_TLS;
}

/* Whether it leaves its port for a listener to choose, and so cannot be dialled. */
static inline bool fm_url_leaves_port_open(const fm_url *url)
{
    return fm_url_has_port(url) && (url->first_port == 0 || url->first_port != url->last_port);
}

/* Whether it stands for all of a host's addresses. */
bool fm_url_is_wildcard(const fm_url *url);

/* By its spelling: no name is looked up. */
bool fm_url_is_loopback(const fm_url *url);

/*
 * Refuses TLS without certificates, and plain TCP beyond loopback unless `insecure`. A name that
 * passes for loopback is replaced by its address, so that it cannot lead elsewhere later.
 */
FM_CHECKED fm_status fm_url_secure(fm_url *url, bool has_certs, bool insecure, fm_error *error);

#endif
