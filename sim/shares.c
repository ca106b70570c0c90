#include "sim/shares.h"

#include "records/shares.h"

static void count_rows(fm_share_tally *tally, fm_rows rows, bool regression)
{
    for (size_t i = 0; i < rows.count; i++) {
        const size_t class = regression ? SIZE_MAX : rows.dataset->labels[fm_rows_at(rows, i)];
        tally->rows[fm_min(class, FM_MOST_SHARE_CLASSES)]++;
    }
}

/* With fewer nodes than groups, a node holds several, and no one name is its own. */
static const char *name_of(const fm_run *run, size_t node)
{
    const fm_classes *groups = &run->data->groups;
    const fm_phrase *names = groups->names.data;
    return groups->count == run->experiment->nodes ? names[node - 1].text : NULL;
}

fm_status fm_shares_record(const fm_run *run, const fm_partition *partition, fm_error *error)
{
    if (run->resumed)
        return FM_OK;

    const size_t nodes = fm_min(run->experiment->nodes, FM_MOST_SHARE_NODES);
    FM_OWNED_MEMORY fm_share_tally *tallies = NULL;
    FM_TRY(FM_NEW(tallies, nodes, error));

    FM_OWNED(fm_buffer) scratch = {0};
    for (size_t node = 1; node <= nodes; node++) {
        fm_share share;
        FM_TRY(fm_partition_share(&share, &scratch, partition, node, error));

        fm_share_tally *tally = &tallies[node - 1];
        tally->name = name_of(run, node);
        count_rows(tally, share.train, run->data->regression);
        count_rows(tally, share.holdout, run->data->regression);
    }
    return fm_shares_write(run->db, fm_recorder_run(run->recorder), tallies, nodes, error);
}
