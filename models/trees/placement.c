#include "models/trees/placement.h"

#include <string.h>

enum {
    ROWS_AHEAD = 32
};

void fm_placement_cleanup(fm_placement *placement)
{
    fm_buffer_cleanup(&placement->cuts);
    fm_buffer_cleanup(&placement->leaves);
    fm_buffer_cleanup(&placement->order);
    fm_buffer_cleanup(&placement->spare);
}

void fm_placement_forget(fm_placement *placement)
{
    fm_buffer_clear(&placement->cuts);
    fm_buffer_clear(&placement->leaves);
}

static bool leads_to(const fm_placement *placement, fm_bag bag, fm_cuts cuts)
{
    const fm_cut *made = placement->cuts.data;
    const size_t count = placement->cuts.size / sizeof *made;
    if (placement->leaves.size == 0 || count > cuts.count || bag.share != placement->bag.share ||
        bag.random.key != placement->bag.random.key)
        return false;

    for (size_t n = 0; n < count; n++)
        if (memcmp(&made[n], fm_cuts_at(cuts, n), sizeof *made) != 0)
            return false;
    return true;
}

static fm_status begin(fm_placement *placement, size_t rows, fm_bag bag, fm_error *error)
{
    fm_placement_forget(placement);
    placement->bag = bag;
    FM_TRY(fm_buffer_resize(&placement->order, rows * sizeof(uint32_t), error));
    FM_TRY(fm_buffer_resize(&placement->spare, rows * sizeof(uint32_t), error));

    uint32_t *order = placement->order.data;
    fm_run_of_rows root = {0};
    for (uint32_t row = 0; row < rows; row++) {
        order[root.count] = row;
        root.count += bag.share == 1 || fm_random_uniform(&bag.random) < bag.share;
    }
    return fm_buffer_assign(&placement->leaves, (fm_bytes){&root, sizeof root}, error);
}

/* Without a branch, as no one can foresee a row's side. Returns how many go left. */
static uint32_t part_rows(uint32_t *rows, uint32_t *spare, uint32_t count, fm_binned_column column,
                          const fm_cut *cut)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        __builtin_prefetch(column.first + rows[fm_min(i + ROWS_AHEAD, count - 1)] * column.stride);
        rows[left] = row;
        spare[i - left] = row;
        left += fm_cut_goes_left(cut, column.first[row * column.stride]);
    }
    memcpy(rows + left, spare, (count - left) * sizeof *rows);
    return left;
}

static fm_status make_cut(fm_placement *placement, const fm_binned *binned, const fm_cut *cut,
                          fm_error *error)
{
    fm_run_of_rows *leaf = (fm_run_of_rows *)placement->leaves.data + cut->leaf;
    const uint32_t left =
        leaf->count == 0
            ? 0
            : part_rows((uint32_t *)placement->order.data + leaf->first, placement->spare.data,
                        leaf->count, fm_binned_at(binned, cut->column), cut);
    const fm_run_of_rows right = {leaf->first + left, leaf->count - left};
    leaf->count = left;

    fm_buffer_append(&placement->leaves, &right, sizeof right);
    fm_buffer_append(&placement->cuts, cut, sizeof *cut);
    FM_TRY(fm_buffer_check(&placement->leaves, error));
    return fm_buffer_check(&placement->cuts, error);
}

fm_status fm_placement_follow(fm_placement *placement, const fm_binned *binned, fm_bag bag,
                              fm_cuts cuts, fm_error *error)
{
    if (!leads_to(placement, bag, cuts))
        FM_TRY(begin(placement, binned->rows, bag, error));

    for (size_t n = placement->cuts.size / sizeof(fm_cut); n < cuts.count; n++)
        FM_TRY(make_cut(placement, binned, fm_cuts_at(cuts, n), error));
    return FM_OK;
}
