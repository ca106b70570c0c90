/*
 * Packets over a fabric, without waiting. Each goes as an envelope and then its body, in as many
 * transfers as the fabric needs. Any number go out at once, and one comes in. For one thread.
 */
#ifndef FM_SIM_RANKS_PUMP_H
#define FM_SIM_RANKS_PUMP_H

#include "sim/ranks/fabric.h"
#include "sim/ranks/packet.h"

typedef struct fm_pump fm_pump;

FM_CHECKED fm_status fm_pump_create(fm_pump **out, fm_fabric fabric, fm_error *error);

/* If anything is still under way, the fabric must not be used again. */
void fm_pump_destroy(fm_pump *pump);

/* Shares `packet`. */
FM_CHECKED fm_status fm_pump_send(fm_pump *pump, size_t to, fm_packet *packet, fm_error *error);

/* Moves everything along. `packet` is the next one that has come in whole, or NULL. */
FM_CHECKED fm_status fm_pump_turn(fm_packet **packet, fm_pump *pump, fm_error *error);

/* Whether nothing is under way. */
bool fm_pump_is_idle(const fm_pump *pump);

#endif
