#include "models/trees/forest_lists.h"

const fm_tree_list fm_tree_lists[] = {
    {"split_feature", FM_OF_FORKS, FM_ITEM_UINT32, offsetof(fm_fork, column), false},
    {"split_gain", FM_OF_FORKS, FM_ITEM_DOUBLE, offsetof(fm_fork, gain), true},
    {"threshold", FM_OF_FORKS, FM_ITEM_DOUBLE, offsetof(fm_fork, threshold), false},
    {"decision_type", FM_OF_FORKS, FM_ITEM_UINT32, offsetof(fm_fork, decision), false},
    {"left_child", FM_OF_FORKS, FM_ITEM_INT32, offsetof(fm_fork, children[0]), false},
    {"right_child", FM_OF_FORKS, FM_ITEM_INT32, offsetof(fm_fork, children[1]), false},
    {"leaf_value", FM_OF_LEAVES, FM_ITEM_DOUBLE, offsetof(fm_bud, value), false},
    {"leaf_weight", FM_OF_LEAVES, FM_ITEM_DOUBLE, offsetof(fm_bud, hessian), true},
    {"leaf_count", FM_OF_LEAVES, FM_ITEM_UINT64, offsetof(fm_bud, rows), true},
    {"internal_value", FM_OF_FORKS, FM_ITEM_DOUBLE, offsetof(fm_fork, bud.value), true},
    {"internal_weight", FM_OF_FORKS, FM_ITEM_DOUBLE, offsetof(fm_fork, bud.hessian), true},
    {"internal_count", FM_OF_FORKS, FM_ITEM_UINT64, offsetof(fm_fork, bud.rows), true},
    {"cat_boundaries", FM_OF_SET_STARTS, FM_ITEM_UINT32, 0, false},
    {"cat_threshold", FM_OF_SET_WORDS, FM_ITEM_UINT32, 0, false},
    {0},
};

fm_list_span fm_tree_span(const fm_tree *tree, fm_list_owner owner)
{
    const size_t sets = tree->set_count;
    switch (owner) {
    case FM_OF_FORKS:
        return (fm_list_span){(char *)tree->forks, sizeof(fm_fork), tree->leaf_count - 1};
    case FM_OF_LEAVES:
        return (fm_list_span){(char *)tree->leaves, sizeof(fm_bud), tree->leaf_count};
    case FM_OF_SET_STARTS:
        return (fm_list_span){(char *)tree->set_starts, sizeof(uint32_t), sets > 0 ? sets + 1 : 0};
    default:
        return (fm_list_span){(char *)tree->set_words, sizeof(uint32_t),
                              sets > 0 ? tree->set_starts[sets] : 0};
    }
}
