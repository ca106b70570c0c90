/*
 * What a question about a split opens with: which tree it is, how far that has grown, and which of
 * its leaves to look at.
 *
 *     fm_order_head, fm_cut cuts[count]
 */
#ifndef FM_ALGORITHMS_BOOST_ORDER_H
#define FM_ALGORITHMS_BOOST_ORDER_H

#include "algorithms/boost/boost.h"
#include "models/trees/sapling.h"

/* Sent as it lies. */
typedef struct fm_order_head {
    fm_units units;
    uint32_t output;
    fm_twins twins;
    uint64_t count;
} fm_order_head;

typedef struct fm_order {
    fm_order_head head;
    const fm_cut *cuts;
} fm_order;

void fm_put_order(fm_buffer *question, const fm_sapling *sapling, size_t output);

/* Points into what `question` reads, which must be aligned. */
FM_CHECKED fm_status fm_get_order(fm_order *order, fm_reader *question, const fm_grove *grove,
                                  fm_error *error);

size_t fm_order_bytes(const fm_boosting *settings);

/* The columns that a tree may split on, which each party draws for itself. */
FM_CHECKED fm_status fm_order_draw(fm_buffer *strips, const fm_experiment *experiment,
                                   const fm_grove *grove, size_t output, fm_error *error);

#endif
