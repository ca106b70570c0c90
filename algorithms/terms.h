/*
 * An experiment on its way to a deployed node. The node gets the part that all nodes share and its
 * own override, and neither names a file: a node reads them as it would any stranger's words.
 */
#ifndef FM_ALGORITHMS_TERMS_H
#define FM_ALGORITHMS_TERMS_H

#include "algorithms/experiment.h"

/* New values; NULL if memory is short. A node without an override gets JSON's null. */
json_t *fm_terms_shared(const fm_experiment *experiment);
json_t *fm_terms_override(const fm_experiment *experiment, size_t node);

/* Each is borrowed. The last two may be NULL. */
typedef struct fm_terms {
    json_t *shared;
    json_t *override;
    json_t *local_model; /* the node's own choice, which beats both */
} fm_terms;

/* Refuses any path. */
FM_CHECKED fm_status fm_terms_read(fm_experiment **out, fm_terms terms, fm_error *error);

#endif
