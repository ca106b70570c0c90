/* The rows that a daemon has of its own. */
#ifndef FM_NODE_HOLDING_H
#define FM_NODE_HOLDING_H

#include "algorithms/experiment.h"
#include "base/log.h"
#include "data/partition.h"

/* Starts as {0}. */
typedef struct fm_holding {
    fm_data *data;
    fm_digest digest;
    fm_partition *partition; /* in which any node has all rows */
} fm_holding;

typedef struct fm_holding_terms {
    const char *path;
    const fm_experiment *experiment;
    const json_t *known; /* of the run's data: a table's "label" and "columns", if anything */
    bool is_settled;     /* or else a table is surveyed */
    fm_log log;
} fm_holding_terms;

/* `description` is new, and what the run may be told of the rows. */
FM_CHECKED fm_status fm_holding_load(fm_holding *holding, json_t **description,
                                     fm_holding_terms terms, fm_error *error);
void fm_holding_cleanup(fm_holding *holding);

#endif
