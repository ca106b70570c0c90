#include "models/trees/sapling.h"

typedef struct leaf {
    fm_sum total;
    fm_proposal best;
    size_t depth;
} leaf;

static leaf *leaf_at(const fm_sapling *sapling, size_t number)
{
    return (leaf *)sapling->leaves.data + number;
}

static size_t leaf_count(const fm_sapling *sapling)
{
    return sapling->leaves.size / sizeof(leaf);
}

void fm_sapling_cleanup(fm_sapling *sapling)
{
    fm_buffer_cleanup(&sapling->leaves);
    fm_buffer_cleanup(&sapling->branchings);
}

fm_status fm_sapling_plant(fm_sapling *sapling, fm_search search, fm_error *error)
{
    sapling->search = search;
    sapling->twins = (fm_twins){.count = 1};
    fm_buffer_clear(&sapling->branchings);
    return fm_buffer_zero(&sapling->leaves, sizeof(leaf), error);
}

void fm_sapling_set_root(fm_sapling *sapling, fm_sum total)
{
    sapling->root = total;
    leaf_at(sapling, 0)->total = total;
}

fm_sum fm_sapling_total(const fm_sapling *sapling, size_t number)
{
    return leaf_at(sapling, number)->total;
}

/* The earliest, if there is a tie. */
static size_t most_gainful(const fm_sapling *sapling)
{
    size_t best = 0;
    for (size_t number = 1; number < leaf_count(sapling); number++)
        if (leaf_at(sapling, number)->best.gain > leaf_at(sapling, best)->best.gain)
            best = number;
    return best;
}

static bool may_split(const fm_sapling *sapling, const leaf *l)
{
    const fm_boosting *settings = sapling->search.settings;
    return leaf_count(sapling) < settings->num_leaves &&
           (settings->max_depth == 0 || l->depth < settings->max_depth) &&
           fm_search_has_room(&sapling->search, l->total);
}

static fm_status split(fm_sapling *sapling, uint32_t number, fm_error *error)
{
    const leaf parent = *leaf_at(sapling, number);
    const leaf left = {parent.best.left, .depth = parent.depth + 1};
    const leaf right = {parent.total - left.total, .depth = left.depth};

    fm_branching made = {parent.best.cut,
                         parent.best.gain,
                         {fm_search_bud(&sapling->search, left.total, parent.best.l2),
                          fm_search_bud(&sapling->search, right.total, parent.best.l2)}};
    made.cut.leaf = number;
    fm_buffer_append(&sapling->branchings, &made, sizeof made);

    const uint32_t added = (uint32_t)leaf_count(sapling);
    *leaf_at(sapling, number) = left;
    fm_buffer_append(&sapling->leaves, &right, sizeof right);

    if (may_split(sapling, &left) || may_split(sapling, &right))
        sapling->twins = made.sides[0].rows <= made.sides[1].rows ? (fm_twins){2, {number, added}}
                                                                  : (fm_twins){2, {added, number}};
    FM_TRY(fm_buffer_check(&sapling->branchings, error));
    return fm_buffer_check(&sapling->leaves, error);
}

fm_status fm_sapling_grow(fm_sapling *sapling, const fm_proposal best[2], fm_error *error)
{
    for (size_t twin = 0; twin < sapling->twins.count; twin++)
        leaf_at(sapling, sapling->twins.leaves[twin])->best = best[twin];

    sapling->twins = (fm_twins){0};
    while (sapling->twins.count == 0 &&
           leaf_count(sapling) < sapling->search.settings->num_leaves) {
        const size_t next = most_gainful(sapling);
        if (!(leaf_at(sapling, next)->best.gain > 0))
            break;
        FM_TRY(split(sapling, (uint32_t)next, error));
    }
    return FM_OK;
}

bool fm_sapling_write(fm_buffer *grove, const fm_sapling *sapling, double rate)
{
    const fm_search *search = &sapling->search;
    fm_stem stem = {leaf_count(sapling) - 1,
                    fm_search_bud(search, sapling->root, search->settings->lambda_l2)};

    /* As in LightGBM, a tree that found no split changes no score. */
    stem.root.value = stem.count > 0 ? rate * stem.root.value : 0;
    fm_buffer_append(grove, &stem, sizeof stem);

    bool is_finite = isfinite(stem.root.value);
    for (size_t n = 0; n < stem.count; n++) {
        fm_branching branching = ((const fm_branching *)sapling->branchings.data)[n];
        for (size_t side = 0; side < 2; side++) {
            branching.sides[side].value *= rate;
            is_finite &= isfinite(branching.sides[side].value);
        }
        fm_buffer_append(grove, &branching, sizeof branching);
    }
    return is_finite;
}
