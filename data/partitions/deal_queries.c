/* A partition deals queries by being shown data that has one row for each. */
#include "base/bits.h"
#include "data/partitions/partitioner.h"
#include "data/ranking.h"

static fm_status outline(fm_data *queries, uint32_t **firsts, const fm_data *data, fm_arena *arena,
                         fm_error *error)
{
    const fm_dataset *rows = &data->train;
    const size_t count = fm_dataset_count_queries(rows);
    *queries = (fm_data){.train.rows = count, .classes = FM_RELEVANCES, .groups = data->groups};
    FM_TRY(FM_ARENA_NEW(queries->train.labels, count, arena, error));
    FM_TRY(FM_ARENA_NEW(queries->train.groups, count, arena, error));
    FM_TRY(FM_ARENA_NEW(*firsts, count + 1, arena, error));

    for (uint32_t row = 0, begun = 0; row < rows->rows; row++) {
        if (fm_dataset_starts_query(rows, row)) {
            queries->train.groups[begun] = rows->groups ? rows->groups[row] : 0;
            (*firsts)[begun++] = row;
        }
        uint32_t *highest = &queries->train.labels[begun - 1];
        *highest = (uint32_t)fm_max(*highest, (size_t)fm_float_from_bits(rows->labels[row]));
    }
    (*firsts)[count] = (uint32_t)rows->rows;
    return FM_OK;
}

/* From the queries that `dealt` gives each node, to their rows. */
static void spell_out(fm_partition *partition, const fm_partition *dealt, const uint32_t *firsts)
{
    uint32_t place = 0;
    for (size_t node = 1; node <= partition->nodes; node++) {
        const uint32_t *queries = dealt->order + dealt->starts[node - 1];
        const fm_share_size size = fm_share_size_of(fm_deal_count(dealt, node), partition->holdout);
        for (size_t i = 0; i < size.train + size.holdout; i++) {
            for (uint32_t row = firsts[queries[i]]; row < firsts[queries[i] + 1]; row++) {
                partition->order[place++] = row;
                partition->held[node - 1] += i >= size.train;
            }
        }
        partition->starts[node] = place;
    }
}

fm_status fm_deal_queries(fm_partition *partition, fm_random *random, fm_error *error)
{
    const fm_partitioner *kind = partition->partitioner;
    if (kind->splits_queries)
        return FM_REFUSE(error,
                         "%s takes each row by itself, and a query is never split; choose another "
                         "kind, such as quantity",
                         kind->kind.name);

    FM_OWNED(fm_arena) arena = {0};
    fm_data queries;
    uint32_t *firsts;
    FM_TRY(outline(&queries, &firsts, partition->data, &arena, error));

    FM_OWNED(fm_partition) *dealt = NULL;
    FM_TRY(FM_NEW(dealt, 1, error));
    *dealt = *partition;
    dealt->data = &queries;
    FM_TRY_IN(kind->prepare(dealt, random, error), error, "with each query as one row");

    FM_TRY(fm_deal_start(partition, error));
    FM_TRY(FM_NEW(partition->held, partition->nodes, error));
    spell_out(partition, dealt, firsts);
    return FM_OK;
}
