/*
 * A node's cache: its rows in their bins, and all that it has worked out from them. Each function
 * does only what is left to do, which after a restart is everything.
 */
#ifndef FM_ALGORITHMS_BOOST_CACHE_H
#define FM_ALGORITHMS_BOOST_CACHE_H

#include "algorithms/boost/news.h"
#include "algorithms/boost/order.h"
#include "algorithms/boost/scored_rows.h"
#include "models/trees/objective.h"

/* What tells one tree from another. */
typedef struct fm_tree_key {
    uint64_t fingerprint; /* of the grove */
    uint64_t round;       /* after one that was skipped, the grove is the same and the bag is not */
    uint64_t output;
    fm_units units;
} fm_tree_key;

typedef struct fm_boost_cache {
    fm_grove_copy copy;
    fm_scored_rows train;
    fm_scored_rows holdout;

    uint64_t sloped;  /* the fingerprint of the grove that the next is for */
    fm_buffer slopes; /* of fm_slope: [outputs][rows] */

    /* The tree that is growing: */
    fm_tree_key tree;
    fm_buffer strips;

    /* Its histograms, for a learner under which nodes search: */
    fm_pantry pantry;
    fm_strips shelved;    /* the strips that they have */
    fm_buffer is_shelved; /* of bool, by leaf */
    size_t newest;        /* the leaves that the tree had when the last were made */
} fm_boost_cache;

/* That of the work's node. */
FM_CHECKED fm_status fm_boost_cache_open(fm_boost_cache **out, const fm_work *work,
                                         fm_error *error);

/* The most that it takes. */
size_t fm_boost_cache_bytes(const fm_setup *setup, size_t rows);

/* Of the training rows, under the grove as it is. */
FM_CHECKED fm_status fm_boost_cache_slopes(const fm_slope **slopes, fm_boost_cache *cache,
                                           const fm_work *work, fm_error *error);

/* Reads an order, and readies the slopes, the strips and the leaves for it. */
FM_CHECKED fm_status fm_boost_cache_obey(fm_order *order, fm_boost_cache *cache,
                                         fm_reader *question, const fm_work *work, fm_error *error);

fm_leaf_rows fm_boost_cache_leaf(const fm_boost_cache *cache, size_t leaf);

/* Puts the histograms of the order's twins in the pantry. `strips` are a run of the tree's. */
FM_CHECKED fm_status fm_boost_cache_shelve(fm_boost_cache *cache, const fm_order *order,
                                           fm_strips strips, fm_error *error);

/* By twin. Sent as it lies. */
typedef struct fm_finding {
    fm_sum totals[2];
    fm_proposal best[2];
} fm_finding;

/* Shelves them, and then searches them; the pantry has each strip's proposals. */
FM_CHECKED fm_status fm_boost_cache_search(fm_finding *finding, fm_boost_cache *cache,
                                           const fm_order *order, fm_strips strips,
                                           const fm_boosting *settings, fm_pool *pool,
                                           fm_error *error);

#endif
