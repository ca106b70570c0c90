/*
 * The best way to split a leaf, from its histogram (Ke et al., NeurIPS 2017).
 *
 * A leaf with gradients G and hessians H has the value -T(G) / (H + l2) and the worth
 * T(G)^2 / (H + l2), where T moves G towards 0 by l1. A split gains its sides' worth less the
 * leaf's.
 */
#ifndef FM_MODELS_TREES_SEARCH_H
#define FM_MODELS_TREES_SEARCH_H

#include "models/trees/grove.h"
#include "models/trees/histogram.h"

/* What all searches in one tree share. */
typedef struct fm_search {
    const fm_boosting *settings;
    const fm_feature *features;
    fm_units units;
} fm_search;

/* Sent as it lies. Its cut names no leaf. With a gain of 0 there is no split. */
typedef struct fm_proposal {
    fm_sum left;
    fm_cut cut;
    double gain;
    double l2;      /* that its sides' values have */
    double padding; /* named, so that it is sent as 0 */
} fm_proposal;

/* Of two that gain as much, the one on the earlier column is better. */
static inline bool fm_proposal_beats(const fm_proposal *a, const fm_proposal *b)
{
    return a->gain > b->gain || (a->gain == b->gain && a->cut.column < b->cut.column);
}

fm_bud fm_search_bud(const fm_search *search, fm_sum sum, double l2);

/* Whether a leaf has the rows and hessians for two. */
bool fm_search_has_room(const fm_search *search, fm_sum total);

/* `bins` are those of the strip alone, and add up to `total`. */
fm_proposal fm_search_strip(const fm_search *search, const fm_sum *bins, fm_strip strip,
                            fm_sum total);

#endif
