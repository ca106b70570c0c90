/*
 * Boosted trees as they are learnt: in terms of bins, and each as the splits in the order that they
 * were made. A grove is one run of bytes, to which each round only adds:
 *
 *     fm_grove_head
 *     fm_feature features[columns]
 *     f64 starts[outputs]            the scores before any tree
 *     for each tree: fm_stem, and its fm_branchings; tree t adds to output t % outputs
 */
#ifndef FM_MODELS_TREES_GROVE_H
#define FM_MODELS_TREES_GROVE_H

#include "models/trees/bins.h"

typedef struct fm_grove_head {
    uint32_t columns; /* 0 until there are bins, and then nothing follows */
    uint32_t outputs;
} fm_grove_head;

/* A leaf, or what was one until it was split. */
typedef struct fm_bud {
    double value;
    double hessian;
    uint64_t rows;
} fm_bud;

/* Cut number n leaves the bins of `left` in `leaf`, and makes the rest leaf n + 1. */
typedef struct fm_cut {
    uint32_t leaf;
    uint32_t column;
    uint64_t left[FM_MOST_BINS / 64];
} fm_cut;

static inline bool fm_cut_goes_left(const fm_cut *cut, size_t bin)
{
    return cut->left[bin / 64] >> bin % 64 & 1;
}

/* Whether a search could have made it: the first few bins of numbers, or some categories. */
bool fm_cut_is_sound(const fm_cut *cut, const fm_feature *feature);

typedef struct fm_branching {
    fm_cut cut;
    double gain;
    fm_bud sides[2]; /* left and right */
} fm_branching;

typedef struct fm_stem {
    uint64_t count; /* of its branchings */
    fm_bud root;
} fm_stem;

static inline const fm_branching *fm_stem_branchings(const fm_stem *stem)
{
    return (const fm_branching *)(stem + 1);
}

/* Fills in the count + 1 leaves. */
void fm_stem_leaves(fm_bud *leaves, const fm_stem *stem);

/* A view of the bytes, which must be aligned for doubles. */
typedef struct fm_grove {
    fm_bytes bytes;
    size_t columns;
    size_t outputs;
    const fm_feature *features;
    const double *starts;
    size_t trees_at; /* in the bytes */
    size_t trees;
} fm_grove;

/* Checks all of `bytes`, which may come from anyone. */
FM_CHECKED fm_status fm_grove_open(fm_grove *grove, fm_bytes bytes, fm_error *error);

/* For bytes that start with those of `grove`, wherever they now lie. Checks only the rest. */
FM_CHECKED fm_status fm_grove_extend(fm_grove *grove, fm_bytes bytes, fm_error *error);

/* The tree at byte `*at`, which moves on to the next; NULL at the end. */
const fm_stem *fm_grove_next(const fm_grove *grove, size_t *at);

/* The most that it can come to. */
size_t fm_grove_bytes(fm_grove_head head, const fm_boosting *settings, size_t rounds);

#endif
