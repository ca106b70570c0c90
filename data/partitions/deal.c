/* What the partitions that deal each row to one node have in common. */
#include "data/partitions/partitioner.h"

fm_status fm_deal_start(fm_partition *partition, fm_error *error)
{
    const size_t rows = partition->data->train.rows;
    FM_TRY(FM_NEW(partition->order, rows, error));
    FM_TRY(FM_NEW(partition->starts, partition->nodes + 1, error));

    for (uint32_t row = 0; row < rows; row++)
        partition->order[row] = row;
    return FM_OK;
}

size_t fm_deal_count(const fm_partition *partition, size_t node)
{
    return partition->starts[node] - partition->starts[node - 1];
}

void fm_deal_mix(fm_partition *partition, fm_random *random)
{
    for (size_t node = 1; node <= partition->nodes; node++)
        fm_random_shuffle(random, partition->order + partition->starts[node - 1],
                          fm_deal_count(partition, node));
}

fm_status fm_piles_sort(fm_piles *piles, const fm_data *data, fm_random *random, fm_error *error)
{
    const fm_dataset *train = &data->train;
    if (data->regression)
        return FM_REFUSE(
            error, "it deals by class, and in regression there are none; choose another kind");
    FM_TRY(FM_NEW(piles->rows, train->rows, error));
    FM_TRY(FM_NEW(piles->ends, data->classes + 1, error));

    /* A counting sort. Each end begins at its pile's start, and moves on as the pile fills. */
    for (size_t row = 0; row < train->rows; row++)
        piles->ends[train->labels[row] + 1]++;
    for (size_t label = 1; label < data->classes; label++)
        piles->ends[label] += piles->ends[label - 1];
    for (uint32_t row = 0; row < train->rows; row++)
        piles->rows[piles->ends[train->labels[row]]++] = row;

    for (size_t label = 0, start = 0; label < data->classes; start = piles->ends[label++])
        fm_random_shuffle(random, piles->rows + start, piles->ends[label] - start);
    return FM_OK;
}

void fm_piles_cleanup(fm_piles *piles)
{
    fm_free(piles->rows);
    fm_free(piles->ends);
}
