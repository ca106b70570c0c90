/*
 * How an aggregator and its nodes come to one description of the data (data/schema.h).
 *
 * If the aggregator does not know the shape or the classes, or needs a survey, the description is
 * open until the first round. It then has "open": true, and under "nodes" what each has said of its
 * rows. Only nodes that are there count, so one that came with the wrong file leaves no trace.
 */
#ifndef FM_AGGREGATOR_ACCORD_H
#define FM_AGGREGATOR_ACCORD_H

#include "aggregator/registry.h"

/* A new description, of what the aggregator knows by itself; NULL if memory is short. */
json_t *fm_accord_begin(const fm_data *data, const fm_data_settings *settings);

bool fm_accord_is_open(const json_t *accord);

/* Refuses the description of a node that does not fit, whatever it holds. */
FM_CHECKED fm_status fm_accord_check(json_t *accord, json_t *offered, const fm_registry *registry,
                                     const fm_data_settings *settings, fm_error *error);

/* Keeps that of a node that has joined, while the accord is open. */
FM_CHECKED fm_status fm_accord_note(json_t *accord, size_t node, json_t *offered, fm_error *error);

/* Closes it, with the nodes that are there, in their order. */
FM_CHECKED fm_status fm_accord_settle(json_t *accord, const fm_registry *registry,
                                      const fm_data_settings *settings, fm_error *error);

#endif
