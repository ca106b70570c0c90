/*
 * Which training rows each node holds. Read-only once made. Nodes count from 1. In ranking a query
 * is never split, between nodes or between training and holdout, and its rows follow each other.
 */
#ifndef FM_DATA_PARTITION_H
#define FM_DATA_PARTITION_H

#include "base/options.h"
#include "data/data.h"

typedef struct fm_partition fm_partition;

extern const fm_family fm_partition_family;

/* Whether the kind of that name has no say in what is read: it has no sites, and alters no row. */
bool fm_partition_only_deals(const char *name);

/* Borrows `data` and `settings` for its lifetime. Ends in bounded time, or says why it cannot. */
FM_CHECKED fm_status fm_partition_create(fm_partition **out, const fm_data *data,
                                         const fm_data_settings *settings, size_t nodes,
                                         uint64_t seed, fm_error *error);

/*
 * For a node's own data: whichever node is asked for has all rows. They are shuffled as the
 * partition "files" would, unless they are `dealt`, or the partition is "sequential". Borrows
 * `data`.
 */
FM_CHECKED fm_status fm_partition_create_whole(fm_partition **out, const fm_data *data,
                                               const fm_data_settings *settings, uint64_t seed,
                                               fm_error *error);

/* Whether the settings ask for rows in the order of their file. */
bool fm_partition_is_sequential(const fm_data_settings *settings);

/* Hands the training rows of all nodes to node 1. Each keeps its holdout. */
FM_CHECKED fm_status fm_partition_pool(fm_partition *partition, fm_error *error);

void fm_partition_destroy(fm_partition *partition);
FM_DEFINE_CLEANUP(fm_partition, fm_partition_destroy)

typedef struct fm_share_size {
    size_t train;
    size_t holdout;
} fm_share_size;

/* Of a node with so many `rows` in all, unless it ranks. */
fm_share_size fm_share_size_of(size_t rows, double holdout);

fm_share_size fm_partition_size(const fm_partition *partition, size_t node);

/* One node's rows. */
typedef struct fm_share {
    fm_rows train;
    fm_rows holdout;
} fm_share;

/*
 * `share` may point into `scratch`. Unless rows are pooled, the indices of the holdout follow those
 * of the rest.
 */
FM_CHECKED fm_status fm_partition_share(fm_share *share, fm_buffer *scratch,
                                        const fm_partition *partition, size_t node,
                                        fm_error *error);

/* Whether its rows are sorted by their labels, so that its holdout is unlike the rest. */
bool fm_share_is_sorted(fm_share share, const fm_data *data);

#endif
