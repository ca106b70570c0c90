/* What was read, and how it is dealt: the facts that `fedmeme data inspect` shows. */
#ifndef FM_DATA_INSPECTION_H
#define FM_DATA_INSPECTION_H

#include "data/partition.h"

/*
 * A new object, over the training and the test rows together:
 *
 *     {"source", "format", "train_rows", "test_rows", "shape", "pixels", "label",
 *      "columns": [{"name", "kind": "number", "missing", "min", "mean", "max"},
 *                  {"name", "kind": "category", "missing", "categories", "commonest"}],
 *      "classes": [{"place", "name", "train", "test", "share"}], "target": {"min", "mean", "max"},
 *      "weights": {the same}, "queries": {"train", "test", "rows": {the same}}}
 *
 * Classes have no "target". Data that is no table has "values", of the same form, in the units
 * that `normalize` gets. What does not apply is null.
 */
FM_CHECKED fm_status fm_inspect_data(json_t **out, const fm_data *data,
                                     const fm_data_settings *settings, fm_error *error);

/* Of some values, less those that are missing. */
typedef struct fm_value_summary {
    size_t count;
    double min;
    double max;
    double sum;
    double squares;
} fm_value_summary;

/* Of all values in the rows, with pixels scaled to 0..1. */
fm_value_summary fm_inspect_values(const fm_dataset *dataset);

typedef struct fm_spread_request {
    const fm_partition *partition;
    const fm_data *data;
    size_t nodes;
    size_t most_listed; /* of the nodes; past that they are picked evenly, the first and last too */
    size_t most_bins;   /* past that, neighbouring classes share a bin */
} fm_spread_request;

/*
 * A new object that tells how the labels are spread over the nodes, holdouts included:
 *
 *     {"count", "surveyed", "rows": {"min", "median", "max"}, "classes": {the same}, "empty",
 *      "skew", "bins": [title], "listed": [{"node", "site", "rows", "counts": [for each bin]}]}
 *
 * A bin is a class, or in regression a range of labels; those have about as many rows each. "skew"
 * is the total variation distance between a node's labels and everyone's, as a mean over the rows.
 * These figures are of single classes, and of "surveyed" nodes, which is all but for huge numbers.
 */
FM_CHECKED fm_status fm_inspect_spread(json_t **out, fm_spread_request request, fm_error *error);

#endif
