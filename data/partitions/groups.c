/* Partitions that the data itself gives: by a column, or by file. */
#include "data/partitions/partitioner.h"

static const fm_option column_options[] = {
    {.name = "name",
     .type = &fm_type_column,
     .offset = offsetof(fm_grouping, column),
     .required = true,
     .help = "the column, which is then no input of the model"},
    {FM_OPTION(fm_grouping, test, column),
     .help = "the value whose rows are the test set, and go to no node"},
    {FM_OPTION(fm_grouping, only, sites),
     .help = "the values whose rows are trained on; unset, all. The test set stays the same"},
    {0},
};

static const fm_option file_options[] = {
    {FM_OPTION(fm_grouping, test, column),
     .help = "the file or folder whose rows are the test set, by its name without any suffix"},
    {FM_OPTION(fm_grouping, only, sites),
     .help = "the files or folders that are trained on; unset, all. The test set stays the same"},
    {0},
};

const fm_grouping *fm_partition_grouping(const fm_data_settings *settings)
{
    return fm_partitioner_has_sites(settings->partition.kind) ? settings->partition.settings : NULL;
}

/* Each node as "iid" would shuffle it alone, so that a deployed node can do it by itself. */
static void mix_alike(fm_partition *partition)
{
    for (size_t node = 1; node <= partition->nodes; node++) {
        fm_random random = fm_random_stream(partition->seed, FM_FOR_PARTITION, 0, 0);
        fm_random_shuffle(&random, partition->order + partition->starts[node - 1],
                          fm_deal_count(partition, node));
    }
}

static fm_status prepare(fm_partition *partition, fm_random *random, fm_error *error)
{
    (void)random;
    const fm_dataset *train = &partition->data->train;
    const size_t nodes = partition->nodes;
    if (nodes > partition->data->groups.count)
        return FM_REFUSE(error, "the data has %s, which is too few for %s; leave out `nodes`",
                         fm_text_amount(partition->data->groups.count, "site").text,
                         fm_text_amount(nodes, "node").text);
    FM_TRY(fm_deal_start(partition, error));

    /* A counting sort, from the back: each start begins at its node's end. */
    uint32_t *starts = partition->starts;
    for (size_t row = 0; row < train->rows; row++)
        starts[train->groups[row] % nodes]++;
    for (size_t node = 1; node <= nodes; node++)
        starts[node] += starts[node - 1];
    for (size_t row = train->rows; row-- > 0;)
        partition->order[--starts[train->groups[row] % nodes]] = (uint32_t)row;

    mix_alike(partition);
    return FM_OK;
}

const fm_partitioner fm_partitioner_column = {
    .kind = {.name = "column",
             .help =
                 "One node for each value of a table's column, such as a hospital or a user, in "
                 "sorted order. If `nodes` is set to fewer, the values are dealt to them in turn.",
             .options = column_options,
             .settings_size = sizeof(fm_grouping)},
    .prepare = prepare,
};

const fm_partitioner fm_partitioner_files = {
    .kind = {.name = "files",
             .help = "`data.source` is a folder, with one file or folder for each node, in sorted "
                     "order. If `nodes` is set to fewer, they are dealt to them in turn.",
             .options = file_options,
             .settings_size = sizeof(fm_grouping)},
    .prepare = prepare,
};
