#include "sim/ranks/slices.h"

/* A task costs something however few its rows: about this many flops, and one for each byte. */
static const double TASK_FLOPS = 1e5;

static double work_of(const fm_setup *setup, const fm_partition *partition, size_t node)
{
    const fm_member member = {node, fm_partition_size(partition, node).train};
    const fm_needs needs = fm_halves_of(setup->experiment)->node->needs(setup, member);
    return needs.flops + (double)(needs.task + needs.update) + TASK_FLOPS;
}

fm_status fm_slices_cut(fm_slices *slices, size_t ranks, const fm_setup *setup,
                        const fm_partition *partition, fm_error *error)
{
    const size_t nodes = setup->experiment->nodes;
    slices->ranks = ranks;
    FM_TRY(FM_NEW(slices->ends, ranks, error));

    double left = 0;
    for (size_t node = 1; node <= nodes; node++)
        left += work_of(setup, partition, node);

    /* Each rank takes its share of what is left, so one huge node does not starve the next. */
    size_t end = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const double share = left / (double)(ranks - rank);
        for (double taken = 0; end < nodes; end++) {
            const double work = work_of(setup, partition, end + 1);
            if (taken > 0 && taken + work / 2 > share && rank + 1 < ranks)
                break;
            taken += work;
            left -= work;
        }
        slices->ends[rank] = end;
    }
    return FM_OK;
}

void fm_slices_cleanup(fm_slices *slices)
{
    fm_free(slices->ends);
}

fm_node_range fm_slices_nodes(const fm_slices *slices, size_t rank)
{
    const size_t before = rank > 0 ? slices->ends[rank - 1] : 0;
    return (fm_node_range){before + 1, slices->ends[rank] - before};
}

size_t fm_slices_owner(const fm_slices *slices, size_t party)
{
    size_t high = slices->ranks - 1;
    if (fm_slices_is_shard(slices, party))
        return (party - slices->ends[high]) % slices->ranks;

    size_t low = 0;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (slices->ends[middle] < party)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
