/*
 * The histograms of a tree's leaves. After a split only the smaller side's is made from rows: the
 * larger side's is what the leaf had, less that.
 */
#ifndef FM_MODELS_TREES_PANTRY_H
#define FM_MODELS_TREES_PANTRY_H

#include "base/thread.h"
#include "models/trees/search.h"

/* The leaves to look at next: the root alone, or the sides of the last split, the smaller first. */
typedef struct fm_twins {
    uint32_t count;
    uint32_t leaves[2];
} fm_twins;

/* Starts as {0}. */
typedef struct fm_pantry {
    fm_buffer shelves;   /* of fm_buffer, by leaf */
    fm_buffer proposals; /* [twins][strips], from the last search */
} fm_pantry;

void fm_pantry_cleanup(fm_pantry *pantry);

/* The most that it takes, for so many columns. */
size_t fm_pantry_bytes(size_t columns, const fm_boosting *settings);

/* Makes room for both. The second of them then has the histogram of the leaf that was split. */
FM_CHECKED fm_status fm_pantry_prepare(fm_pantry *pantry, fm_twins twins, size_t bins,
                                       fm_error *error);

fm_sum *fm_pantry_at(const fm_pantry *pantry, size_t leaf);

typedef struct fm_pantry_search {
    const fm_search *search;
    fm_strips strips; /* end to end; the histograms start with the first */
    fm_twins twins;
    fm_sum totals[2];
    bool subtracts; /* the first one's from the second's, beforehand */
    fm_pool *pool;  /* may be NULL */
} fm_pantry_search;

/* Finds the best proposal for each of the twins, and leaves each strip's in the pantry. */
FM_CHECKED fm_status fm_pantry_find(fm_proposal best[2], fm_pantry *pantry,
                                    const fm_pantry_search *terms, fm_error *error);

#endif
