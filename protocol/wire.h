/* What a port and a link do alike with a raw socket. */
#ifndef FM_PROTOCOL_WIRE_H
#define FM_PROTOCOL_WIRE_H

#include "protocol/runtime.h"
#include "protocol/transport.h"

enum {
    FM_TICK_MS = 50
};

FM_DEFINE_CLEANUP(nng_msg, nng_msg_free)

/* Turns one of nng's codes into "cannot DOING: why". */
FM_CHECKED fm_status fm_wire_check(int code, const char *doing, fm_error *error);

/* Reads a URL, and refuses one that is not safe with this security and this nng. */
FM_CHECKED fm_status fm_wire_read_url(fm_url *url, const char *text, fm_security security,
                                      fm_error *error);

/* A receive waits for one tick. `on_pipe` hears of each connection that opens or has closed. */
FM_CHECKED fm_status fm_wire_configure(nng_socket socket, size_t largest_message,
                                       nng_pipe_cb on_pipe, void *context, fm_error *error);

/* A copy of `message`, addressed. `head` is scratch. */
FM_CHECKED fm_status fm_wire_pack(nng_msg **out, fm_buffer *head, fm_bytes route,
                                  const fm_message *message, fm_error *error);

/* Replaces what `parcel` held, and leaves it empty if nothing comes within a tick. */
FM_CHECKED fm_status fm_wire_receive(fm_parcel *parcel, nng_socket socket, fm_error *error);

/* Points into the parcel, which must hold a message. */
fm_bytes fm_wire_route(const fm_parcel *parcel);

#endif
