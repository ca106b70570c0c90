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
 * For a node that dials `server`, or for an aggregator if that is NULL. Refuses a bundle that the
 * other end would refuse, since here the reason can be told exactly.
 */
FM_CHECKED fm_status fm_tls_load(fm_tls *tls, const char *folder, const char *server,
                                 fm_error *error);
void fm_tls_cleanup(fm_tls *tls);

#endif
