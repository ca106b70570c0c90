/* From a bundle, the folder that `fedmeme certs issue` makes, to mutual TLS. */
#ifndef FM_PROTOCOL_TLS_H
#define FM_PROTOCOL_TLS_H

#include "protocol/name.h"

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>

/* Starts as {0}. */
typedef struct fm_tls {
    nng_tls_config *config;
    fm_identity own;
} fm_tls;

/*
 * For the `end` of connections to `host`, which for an aggregator's own end is NULL. Refuses a
 * bundle that the other end would refuse, since here the reason can be told exactly.
 */
FM_CHECKED fm_status fm_tls_load(fm_tls *tls, const char *folder, nng_tls_mode end,
                                 const char *host, fm_error *error);
void fm_tls_cleanup(fm_tls *tls);

#endif
