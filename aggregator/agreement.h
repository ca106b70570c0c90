/*
 * How an aggregator and its nodes come to one description of the data (data/schema.h).
 *
 * If the aggregator does not know the shape or the classes, or needs a survey, the description is
 * open until the first round. It then has "open": true, and under "nodes" what each has said of its
 * rows. Only nodes that are there count, so one that came with the wrong file leaves no trace.
 */
#ifndef FM_AGGREGATOR_AGREEMENT_H
#define FM_AGGREGATOR_AGREEMENT_H

#include "aggregator/registry.h"

/* A new description, of what the aggregator knows by itself; NULL if memory is short. */
json_t *fm_agreement_begin(const fm_data *data, const fm_data_settings *settings);

bool fm_agreement_is_open(const json_t *agreement);

/* Refuses the description of a node that does not fit, whatever it holds. */
FM_CHECKED fm_status fm_agreement_check(json_t *agreement, json_t *offered,
                                        const fm_registry *registry,
                                        const fm_data_settings *settings, fm_error *error);

/* Keeps that of a node that has joined, while the agreement is open. */
FM_CHECKED fm_status fm_agreement_note(json_t *agreement, size_t node, json_t *offered,
                                       fm_error *error);

/* Closes it, with the nodes that are there, in their order. */
FM_CHECKED fm_status fm_agreement_settle(json_t *agreement, const fm_registry *registry,
                                         const fm_data_settings *settings, fm_error *error);

#endif
