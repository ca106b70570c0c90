/* What a kind of partition implements. A new one is one file, and one line in partition.c. */
#ifndef FM_DATA_PARTITIONS_PARTITIONER_H
#define FM_DATA_PARTITIONS_PARTITIONER_H

#include "base/random.h"
#include "data/partition.h"

struct fm_partition {
    const struct fm_partitioner *partitioner;
    const void *settings;
    const fm_data *data;
    size_t nodes;
    uint64_t seed;
    double holdout;
    bool is_whole; /* its one node stands for whichever is asked for */

    /* Kinds that deal each row once: node n holds order[starts[n - 1]] up to order[starts[n]]. */
    uint32_t *order;
    uint32_t *starts;
    uint32_t *held; /* [nodes]: in ranking, the rows of each one's holdout; else NULL */

    fm_buffer pool; /* of uint32_t: the training rows of all nodes, once node 1 has them */
};

typedef struct fm_partitioner {
    fm_kind kind;
    bool splits_queries; /* so it cannot deal a ranking */

    /* Deals each row once, starting with fm_deal_start. A kind that draws only checks here. */
    fm_status (*prepare)(fm_partition *partition, fm_random *random, fm_error *error);

    /* Both or neither: for a kind whose nodes draw their rows each time that they need them. */
    size_t (*count)(const fm_partition *partition, size_t node);
    fm_status (*draw)(uint32_t *rows, const fm_partition *partition, size_t node, fm_error *error);

    /* Optional: changes the rows themselves, once they are loaded. */
    fm_status (*alter)(fm_data *data, const void *settings, fm_error *error);
} fm_partitioner;

extern const fm_partitioner fm_partitioner_sequential;
extern const fm_partitioner fm_partitioner_iid;
extern const fm_partitioner fm_partitioner_dirichlet;
extern const fm_partitioner fm_partitioner_classes;
extern const fm_partitioner fm_partitioner_shards;
extern const fm_partitioner fm_partitioner_quantity;
extern const fm_partitioner fm_partitioner_sample;
extern const fm_partitioner fm_partitioner_rotated;
extern const fm_partitioner fm_partitioner_column;
extern const fm_partitioner fm_partitioner_files;

static inline bool fm_partitioner_has_sites(const fm_kind *kind)
{
    return kind == &fm_partitioner_column.kind || kind == &fm_partitioner_files.kind;
}

/* For kinds that deal each row once. Starts with the rows in file order, and none dealt. */
FM_CHECKED fm_status fm_deal_start(fm_partition *partition, fm_error *error);
size_t fm_deal_count(const fm_partition *partition, size_t node);

/* Shuffles each node's rows, so that its holdout has the same classes as the rest. */
void fm_deal_mix(fm_partition *partition, fm_random *random);

/*
 * Deals the queries of a ranking as `prepare` deals rows, and holds out a share of each node's. The
 * class of a query is the highest relevance in it.
 */
FM_CHECKED fm_status fm_deal_queries(fm_partition *partition, fm_random *random, fm_error *error);

/* The rows by class, shuffled within each. Class c ends at rows[ends[c]]. Starts as {0}. */
typedef struct fm_piles {
    uint32_t *rows;
    size_t *ends;
} fm_piles;

FM_CHECKED fm_status fm_piles_sort(fm_piles *piles, const fm_data *data, fm_random *random,
                                   fm_error *error);
void fm_piles_cleanup(fm_piles *piles);

#endif
