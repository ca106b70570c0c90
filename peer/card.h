/*
 * What a peer shows of itself to any other, also to one of another run:
 *
 *     {"terms": {"train.batch": "32", ...}, "data": {...}}
 *
 * The terms are all that peers must have in common, with a digest in place of any long value.
 * "data" is the run's description (data/schema.h). Until that is settled, the card has "rows"
 * instead: what the peer says of its own, as a node would to an aggregator
 * (aggregator/agreement.h).
 */
#ifndef FM_PEER_CARD_H
#define FM_PEER_CARD_H

#include "algorithms/experiment.h"

/* Borrows `description`, which is the run's if it `is_settled`. Reads the file `init`. */
FM_CHECKED fm_status fm_card_create(json_t **out, const fm_experiment *experiment,
                                    json_t *description, bool is_settled, fm_error *error);

/* The same for all peers whose settled cards agree. */
FM_CHECKED fm_status fm_card_fingerprint(uint64_t *fingerprint, const json_t *card,
                                         fm_error *error);

/* Refuses `other`, which may hold anything, with the first key in which it differs. */
FM_CHECKED fm_status fm_card_compare(const json_t *own, const json_t *other, fm_error *error);

#endif
