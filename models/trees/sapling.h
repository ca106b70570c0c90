/* One tree while it grows, leaf-wise: the split that gains most is made next, wherever it is. */
#ifndef FM_MODELS_TREES_SAPLING_H
#define FM_MODELS_TREES_SAPLING_H

#include "models/trees/pantry.h"

/* Starts as {0}. */
typedef struct fm_sapling {
    fm_search search;
    fm_twins twins; /* the leaves that wait for their proposals; none once it is grown */
    fm_sum root;
    fm_buffer leaves;
    fm_buffer branchings;
} fm_sapling;

void fm_sapling_cleanup(fm_sapling *sapling);

/* Starts anew, with a root whose total the caller then sets. */
FM_CHECKED fm_status fm_sapling_plant(fm_sapling *sapling, fm_search search, fm_error *error);
void fm_sapling_set_root(fm_sapling *sapling, fm_sum total);

fm_sum fm_sapling_total(const fm_sapling *sapling, size_t leaf);

/* Takes the twins' proposals, and splits until it has new twins that may split, or is grown. */
FM_CHECKED fm_status fm_sapling_grow(fm_sapling *sapling, const fm_proposal best[2],
                                     fm_error *error);

/* Appends it to a grove, with its values times `rate`. False if one of them is not finite. */
bool fm_sapling_write(fm_buffer *grove, const fm_sapling *sapling, double rate);

#endif
