#include "data/partition.h"

#include "base/bits.h"
#include "data/partitions/partitioner.h"

static const fm_kind *const kinds[] = {
    &fm_partitioner_sequential.kind,
    &fm_partitioner_iid.kind,
    &fm_partitioner_dirichlet.kind,
    &fm_partitioner_classes.kind,
    &fm_partitioner_shards.kind,
    &fm_partitioner_quantity.kind,
    &fm_partitioner_sample.kind,
    &fm_partitioner_rotated.kind,
    &fm_partitioner_column.kind,
    &fm_partitioner_files.kind,
    NULL,
};

const fm_family fm_partition_family = {"partition", .kinds = kinds};

bool fm_partition_only_deals(const char *name)
{
    const fm_kind *const *kind = kinds;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    return *kind && !((const fm_partitioner *)*kind)->alter && !fm_partitioner_has_sites(*kind);
}

static fm_status deal(fm_partition **out, fm_partition undealt, fm_error *error)
{
    FM_OWNED(fm_partition) *partition = NULL;
    FM_TRY(FM_NEW(partition, 1, error));
    *partition = undealt;

    fm_random random = fm_random_stream(partition->seed, FM_FOR_PARTITION, 0, 0);
    FM_TRY_IN(partition->data->ranking ? fm_deal_queries(partition, &random, error)
                                       : partition->partitioner->prepare(partition, &random, error),
              error, "data.partition");

    *out = FM_MOVE(partition);
    return FM_OK;
}

fm_status fm_partition_create(fm_partition **out, const fm_data *data,
                              const fm_data_settings *settings, size_t nodes, uint64_t seed,
                              fm_error *error)
{
    if (fm_data_is_on_nodes(settings))
        return FM_REFUSE(error, "data.source: with \"nodes\" only deployed nodes have the rows, so "
                                "there are none to deal here; name a data set or a file, or run "
                                "`fedmeme aggregator`");
    if (settings->gives_all_to_each)
        return fm_partition_create_whole(out, data, settings, seed, error);

    const fm_partition undealt = {
        .partitioner = (const fm_partitioner *)settings->partition.kind,
        .settings = settings->partition.settings,
        .data = data,
        .nodes = nodes,
        .seed = seed,
        .holdout = settings->holdout,
    };
    return deal(out, undealt, error);
}

bool fm_partition_is_sequential(const fm_data_settings *settings)
{
    return settings->partition.kind == &fm_partitioner_sequential.kind;
}

fm_status fm_partition_create_whole(fm_partition **out, const fm_data *data,
                                    const fm_data_settings *settings, uint64_t seed,
                                    fm_error *error)
{
    FM_ASSERT(settings->holdout >= 0 && settings->holdout < 1);

    const bool keeps_order = data->dealt || fm_partition_is_sequential(settings);
    const fm_partition undealt = {
        .partitioner = keeps_order ? &fm_partitioner_sequential : &fm_partitioner_iid,
        .data = data,
        .nodes = 1,
        .seed = seed,
        .holdout = settings->holdout,
        .is_whole = true,
    };
    return deal(out, undealt, error);
}

void fm_partition_destroy(fm_partition *partition)
{
    if (!partition)
        return;

    fm_free(partition->order);
    fm_free(partition->starts);
    fm_free(partition->held);
    fm_buffer_cleanup(&partition->pool);
    fm_free(partition);
}

fm_share_size fm_share_size_of(size_t rows, double holdout)
{
    const size_t held = (size_t)((double)rows * holdout);
    return (fm_share_size){.train = rows - held, .holdout = held};
}

static size_t as_dealt(const fm_partition *partition, size_t node)
{
    FM_ASSERT(node >= 1 && (node <= partition->nodes || partition->is_whole));
    return partition->is_whole ? 1 : node;
}

static fm_share_size size_as_dealt(const fm_partition *partition, size_t node)
{
    node = as_dealt(partition, node);
    const fm_partitioner *kind = partition->partitioner;
    const size_t rows = kind->draw ? kind->count(partition, node) : fm_deal_count(partition, node);
    return partition->held
               ? (fm_share_size){rows - partition->held[node - 1], partition->held[node - 1]}
               : fm_share_size_of(rows, partition->holdout);
}

fm_share_size fm_partition_size(const fm_partition *partition, size_t node)
{
    fm_share_size size = size_as_dealt(partition, node);
    if (partition->pool.size > 0)
        size.train = node == 1 ? partition->pool.size / sizeof(uint32_t) : 0;
    return size;
}

/* Rows that were dealt are listed already, and a round of trees asks for them hundreds of times. */
static fm_status list_rows(const uint32_t **rows, fm_buffer *scratch, const fm_partition *partition,
                           size_t node, fm_error *error)
{
    const fm_partitioner *partitioner = partition->partitioner;
    if (!partitioner->draw) {
        *rows = partition->order + partition->starts[node - 1];
        return FM_OK;
    }

    FM_TRY(fm_buffer_resize(scratch, partitioner->count(partition, node) * sizeof **rows, error));
    *rows = scratch->data;
    return partitioner->draw(scratch->data, partition, node, error);
}

fm_status fm_partition_share(fm_share *share, fm_buffer *scratch, const fm_partition *partition,
                             size_t node, fm_error *error)
{
    const fm_share_size size = size_as_dealt(partition, node);
    const uint32_t *rows;
    FM_TRY(list_rows(&rows, scratch, partition, as_dealt(partition, node), error));
    share->train =
        (fm_rows){&partition->data->train, partition->pool.size > 0 ? partition->pool.data : rows,
                  fm_partition_size(partition, node).train};
    share->holdout = (fm_rows){&partition->data->train, rows + size.train, size.holdout};
    return FM_OK;
}

/* Then each class is one run of rows; or in regression, the label only rises or only falls. */
bool fm_share_is_sorted(fm_share share, const fm_data *data)
{
    enum {
        FEWEST_TO_JUDGE = 4 /* rows held out */
    };
    const fm_rows rows = {&data->train, share.train.indices,
                          share.train.count + share.holdout.count};
    size_t rises = 0;
    size_t falls = 0;
    for (size_t place = 1; place < rows.count; place++) {
        const uint32_t last = data->train.labels[fm_rows_at(rows, place - 1)];
        const uint32_t next = data->train.labels[fm_rows_at(rows, place)];
        const bool rising =
            data->regression ? fm_float_from_bits(next) > fm_float_from_bits(last) : next > last;
        rises += rising;
        falls += !rising && next != last;
    }

    if (share.holdout.count < FEWEST_TO_JUDGE || rises + falls == 0)
        return false;
    return rises == 0 || falls == 0 ||
           (!data->regression && rises + falls < fm_min(data->classes, rows.count / 2));
}

fm_status fm_partition_pool(fm_partition *partition, fm_error *error)
{
    FM_OWNED(fm_buffer) scratch = {0};
    FM_OWNED(fm_buffer) pool = {0};
    for (size_t node = 1; node <= partition->nodes; node++) {
        fm_share share;
        FM_TRY(fm_partition_share(&share, &scratch, partition, node, error));
        fm_buffer_append(&pool, share.train.indices, share.train.count * sizeof(uint32_t));
        FM_TRY(fm_buffer_check(&pool, error));
    }

    partition->pool = pool;
    pool = (fm_buffer){0};
    return FM_OK;
}
