/*
 * How peers find, by their cards, that they are in one run. A peer that differs is named in the
 * log, and waited for like one that is not there. If all differ, the fault is likely this one's,
 * and it is refused. After `patience` seconds, either function fails.
 */
#ifndef FM_PEER_GREETING_H
#define FM_PEER_GREETING_H

#include "peer/circle.h"

/*
 * Settles the open `agreement` (aggregator/agreement.h) as an aggregator would, with what all peers
 * say of their rows; or takes it from one that has done so.
 */
FM_CHECKED fm_status fm_greeting_settle(json_t *agreement, fm_circle *circle, const json_t *card,
                                        double patience, fm_error *error);

/* The same, where what this peer says of its own `rows` is all that was missing. */
FM_CHECKED fm_status fm_greeting_settle_alone(json_t *agreement, json_t *rows,
                                              const fm_experiment *experiment, fm_error *error);

/* Until a neighbour has a settled card that agrees. */
FM_CHECKED fm_status fm_greeting_await(fm_circle *circle, const json_t *card, double patience,
                                       fm_error *error);

#endif
