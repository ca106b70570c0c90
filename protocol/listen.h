/* Taking an address for a socket. */
#ifndef FM_PROTOCOL_LISTEN_H
#define FM_PROTOCOL_LISTEN_H

#include "protocol/tls.h"
#include "protocol/url.h"

/* Takes the first free one of the URL's ports, and leaves that in `url`. */
FM_CHECKED fm_status fm_listen(nng_socket socket, fm_url *url, const fm_tls *tls, fm_error *error);

/* Turns the code that binding gave into a status, and says what to do about it. */
FM_CHECKED fm_status fm_listen_check(int code, fm_error *error);

#endif
