/* Each node draws its rows when it needs them, so a million nodes cost no more memory than ten. */
#include "data/partitions/partitioner.h"

typedef struct sample_settings {
    size_t rows;
} sample_settings;

static const fm_option options[] = {
    {FM_OPTION(sample_settings, rows, count), .fallback = "100", .min = 1, .max = UINT32_MAX,
     .help = "the rows that each node draws"},
    {0},
};

static size_t count(const fm_partition *partition, size_t node)
{
    (void)node;
    return ((const sample_settings *)partition->settings)->rows;
}

static fm_status prepare(fm_partition *partition, fm_random *random, fm_error *error)
{
    (void)random;
    const size_t rows = partition->data->train.rows;
    if (count(partition, 1) > rows)
        return FM_REFUSE(error, "a node cannot draw %s from %s; lower rows",
                         fm_text_amount(count(partition, 1), "row").text, fm_text_count(rows).text);
    return FM_OK;
}

static fm_status draw(uint32_t *rows, const fm_partition *partition, size_t node, fm_error *error)
{
    fm_random random = fm_random_stream(partition->seed, FM_FOR_PARTITION, node, 0);
    return fm_random_choose(rows, &random, count(partition, node), partition->data->train.rows,
                            error);
}

const fm_partitioner fm_partitioner_sample = {
    .kind = {.name = "sample",
             .help = "Each node draws distinct rows at random; other nodes may hold them too.",
             .options = options,
             .settings_size = sizeof(sample_settings)},
    .splits_queries = true,
    .prepare = prepare,
    .count = count,
    .draw = draw,
};
