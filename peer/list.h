/*
 * The list of peers: a text file with a line for each node, in their order.
 *
 *     tls+tcp://ward-3.example:7701 ward-3     # where it listens; the name in its certificate
 */
#ifndef FM_PEER_LIST_H
#define FM_PEER_LIST_H

#include "node/office/directory.h"
#include "protocol/transport.h"

/* Appends an fm_address for each. Refuses a list that cannot be dialled with that `security`. */
FM_CHECKED fm_status fm_peer_list_read(fm_buffer *addresses, const char *path, fm_security security,
                                       fm_error *error);

#endif
