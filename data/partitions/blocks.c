/* Partitions into equal blocks, in file order or after a shuffle. */
#include "data/partitions/partitioner.h"

static fm_status prepare_sequential(fm_partition *partition, fm_random *random, fm_error *error)
{
    (void)random;
    FM_TRY(fm_deal_start(partition, error));

    const size_t rows = partition->data->train.rows;
    for (size_t node = 1; node <= partition->nodes; node++)
        partition->starts[node] = (uint32_t)fm_block_start(rows, partition->nodes, node);
    return FM_OK;
}

static fm_status prepare_iid(fm_partition *partition, fm_random *random, fm_error *error)
{
    FM_TRY(prepare_sequential(partition, random, error));
    fm_random_shuffle(random, partition->order, partition->data->train.rows);
    return FM_OK;
}

const fm_partitioner fm_partitioner_sequential = {
    .kind = {.name = "sequential",
             .help =
                 "Contiguous blocks in file order; the first `rows % nodes` are one row longer."},
    .prepare = prepare_sequential,
};

const fm_partitioner fm_partitioner_iid = {
    .kind = {.name = "iid", .help = "Equal blocks after a shuffle."},
    .prepare = prepare_iid,
};
