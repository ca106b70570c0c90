/* The lists that make up a tree in LightGBM's text, for its reader and its writer alike. */
#ifndef FM_MODELS_TREES_FOREST_LISTS_H
#define FM_MODELS_TREES_FOREST_LISTS_H

#include "models/trees/forest.h"

typedef enum fm_list_item {
    FM_ITEM_DOUBLE,
    FM_ITEM_INT32,
    FM_ITEM_UINT32,
    FM_ITEM_UINT64,
} fm_list_item;

typedef enum fm_list_owner {
    FM_OF_FORKS,
    FM_OF_LEAVES,
    FM_OF_SET_STARTS,
    FM_OF_SET_WORDS,
} fm_list_owner;

typedef struct fm_tree_list {
    const char *key;
    fm_list_owner owner;
    fm_list_item item;
    size_t offset;    /* in its owner */
    bool is_optional; /* no score needs it */
} fm_tree_list;

/* In the order of the text. It ends with one that has no key. */
extern const fm_tree_list fm_tree_lists[];

/* Item n is at `owners + n * stride + offset`. */
typedef struct fm_list_span {
    char *owners;
    size_t stride;
    size_t count;
} fm_list_span;

/* That of the sets' words depends on the sets' starts. */
fm_list_span fm_tree_span(const fm_tree *tree, fm_list_owner owner);

#endif
