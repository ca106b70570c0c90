/* The "pathological" split of McMahan et al. (2017): a few slices of the sorted rows each. */
#include "data/partitions/partitioner.h"

#include <string.h>

typedef struct shards_settings {
    size_t per_node;
} shards_settings;

static const fm_option options[] = {
    {FM_OPTION(shards_settings, per_node, count), .fallback = "2", .min = 1, .max = 1e6,
     .help = "the shards that each node gets"},
    {0},
};

static fm_status prepare(fm_partition *partition, fm_random *random, fm_error *error)
{
    const size_t per_node = ((const shards_settings *)partition->settings)->per_node;
    const size_t rows = partition->data->train.rows;
    const size_t shards = partition->nodes * per_node;
    if (shards > rows)
        return FM_REFUSE(error, "%s cannot be cut into %s; lower nodes or per_node",
                         fm_text_amount(rows, "row").text, fm_text_amount(shards, "shard").text);

    FM_OWNED(fm_piles) piles = {0};
    FM_OWNED_MEMORY uint32_t *deck = NULL;
    FM_TRY(fm_deal_start(partition, error));
    FM_TRY(fm_piles_sort(&piles, partition->data, random, error));
    FM_TRY(FM_NEW(deck, shards, error));
    FM_TRY(fm_random_choose(deck, random, shards, shards, error));

    size_t dealt = 0;
    for (size_t i = 0; i < shards; i++) {
        const size_t start = fm_block_start(rows, shards, deck[i]);
        const size_t size = fm_block_start(rows, shards, deck[i] + 1) - start;
        memcpy(partition->order + dealt, piles.rows + start, size * sizeof *piles.rows);
        dealt += size;
        partition->starts[i / per_node + 1] = (uint32_t)dealt;
    }

    fm_deal_mix(partition, random);
    return FM_OK;
}

const fm_partitioner fm_partitioner_shards = {
    .kind = {.name = "label_shards",
             .help =
                 "Sorts the rows by class, cuts them into equal shards, and deals those at random.",
             .options = options,
             .settings_size = sizeof(shards_settings)},
    .prepare = prepare,
};
