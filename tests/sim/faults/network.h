/* The network of the fault simulator: encoded messages, which it loses, doubles and delays. */
#ifndef FM_TESTS_NETWORK_H
#define FM_TESTS_NETWORK_H

#include "protocol/message.h"
#include "tests/sim/faults/weather.h"

/* One request of one node. Its answer comes back under the same. */
typedef struct call {
    size_t node;
    size_t number;
} call;

typedef struct packet {
    call call;
    size_t to; /* a node, or 0 for the aggregator */
    size_t due;
    size_t serial; /* in the order of sending */
    fm_buffer wire;
} packet;

void packet_cleanup(packet *p);

/* Starts with its first field. */
typedef struct network {
    weather *weather;
    fm_buffer packets;
    size_t sent;
    size_t cut_until[NODES + 1];
    size_t latest[NODES + 1][2]; /* the highest serial that has come from and to each node */
} network;

void network_tick(network *n);
void network_send(network *n, call c, size_t to, const fm_message *message);

/* Replaces `p` by a packet that is due, if there is one. */
bool network_receive(packet *p, network *n, size_t to);

/* What comes for a process that is not running is lost. */
void network_drop(network *n, size_t to);

void network_cleanup(network *n);

#endif
