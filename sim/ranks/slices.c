#include "sim/ranks/slices.h"

#include <stdlib.h>

enum {
    STRETCHES_FOR_A_RANK = 16
};

typedef struct fm_stretch {
    size_t first; /* node */
    size_t count;
    double work;
    size_t rank;
} fm_stretch;

/* A task costs something however few its rows: about this many flops, and one for each byte. */
static const double TASK_FLOPS = 1e5;

static double work_of(const fm_setup *setup, const fm_partition *partition, size_t node)
{
    const fm_member member = {node, fm_partition_size(partition, node).train};
    const fm_needs needs = fm_halves_of(setup->experiment)->node->needs(setup, member);
    return needs.flops + (double)(needs.task + needs.update) + TASK_FLOPS;
}

/* Each takes its share of the work that is left, and one node at least. */
static void cut_stretches(fm_slices *slices, size_t most, const fm_setup *setup,
                          const fm_partition *partition)
{
    double left = 0;
    for (size_t node = 1; node <= slices->nodes; node++)
        left += work_of(setup, partition, node);

    fm_stretch *open = NULL;
    double share = 0;
    for (size_t node = 1; node <= slices->nodes; node++) {
        const double work = work_of(setup, partition, node);
        if (!open || (open->work + work / 2 > share && slices->stretch_count < most)) {
            share = left / (double)(most - slices->stretch_count);
            open = &slices->stretches[slices->stretch_count++];
            open->first = node;
        }
        open->count++;
        open->work += work;
        left -= work;
    }
}

static int by_first_node(const void *a, const void *b)
{
    return fm_compare(((const fm_stretch *)a)->first, ((const fm_stretch *)b)->first);
}

static int heaviest_first(const void *a, const void *b)
{
    const double left = ((const fm_stretch *)a)->work;
    const double right = ((const fm_stretch *)b)->work;
    return left != right ? (left < right) - (left > right) : by_first_node(a, b);
}

static fm_status deal_stretches(fm_slices *slices, fm_error *error)
{
    FM_OWNED_MEMORY double *loads = NULL;
    FM_TRY(FM_NEW(loads, slices->ranks, error));

    fm_stretch *stretches = slices->stretches;
    qsort(stretches, slices->stretch_count, sizeof *stretches, heaviest_first);
    for (fm_stretch *next = stretches; next < stretches + slices->stretch_count; next++) {
        for (size_t rank = 1; rank < slices->ranks; rank++)
            if (loads[rank] < loads[next->rank])
                next->rank = rank;
        loads[next->rank] += next->work;
    }
    qsort(stretches, slices->stretch_count, sizeof *stretches, by_first_node);
    return FM_OK;
}

fm_status fm_slices_cut(fm_slices *slices, size_t ranks, const fm_setup *setup,
                        const fm_partition *partition, fm_error *error)
{
    *slices = (fm_slices){ranks, .nodes = setup->experiment->nodes};
    FM_TRY(FM_NEW(slices->stretches, ranks * STRETCHES_FOR_A_RANK, error));
    cut_stretches(slices, ranks * STRETCHES_FOR_A_RANK, setup, partition);
    return deal_stretches(slices, error);
}

void fm_slices_cleanup(fm_slices *slices)
{
    fm_free(slices->stretches);
}

size_t fm_slices_size(const fm_slices *slices, size_t rank)
{
    size_t size = 0;
    for (size_t i = 0; i < slices->stretch_count; i++)
        size += slices->stretches[i].rank == rank ? slices->stretches[i].count : 0;
    return size;
}

static int against_stretch(const void *node, const void *stretch)
{
    const size_t wanted = *(const size_t *)node;
    const fm_stretch *s = stretch;
    return wanted < s->first ? -1 : wanted >= s->first + s->count;
}

size_t fm_slices_owner(const fm_slices *slices, size_t party)
{
    if (party > slices->nodes)
        return (party - slices->nodes) % slices->ranks;

    const fm_stretch *found =
        bsearch(&party, slices->stretches, slices->stretch_count, sizeof *found, against_stretch);
    FM_ASSERT(found);
    return found->rank;
}
