/* The aggregator's round: the grove as it grows, and what the answers so far have come to. */
#ifndef FM_ALGORITHMS_BOOST_NURSERY_H
#define FM_ALGORITHMS_BOOST_NURSERY_H

#include "algorithms/boost/news.h"
#include "algorithms/boost/order.h"

enum {
    FM_SKETCHED_COLUMNS = 32 /* at a time, which bounds an answer */
};

typedef struct fm_boost_question fm_boost_question;

/* Starts with its first two fields. */
typedef struct fm_nursery {
    const fm_setup *setup;
    fm_pool *pool;

    const fm_boost_question *next; /* NULL once the round is done */
    fm_round_report *report;
    fm_buffer members;   /* of fm_member: those that have answered all so far */
    size_t answers;      /* taken, to this question */
    fm_grove_copy draft; /* the grove, which only a whole round changes in the state */

    /* Until that has bins: */
    fm_buffer features;
    fm_sketch sketches[FM_SKETCHED_COLUMNS]; /* of the columns after those */
    fm_buffer prior;

    /* The round's trees: */
    fm_buffer peaks; /* of fm_slope, by output */
    fm_buffer grown;
    size_t output;

    /* The one that is growing: */
    fm_sapling sapling;
    fm_buffer strips;
    fm_pantry pantry;
    fm_sum root;
    fm_proposal best[2];
    fm_buffer votes;      /* of those in voting.c: [twins][strips] */
    fm_buffer winners[2]; /* of fm_strip */

    /* Of the answers to this question: */
    bool is_cleared;  /* the smaller twin's histogram is ready for them */
    bool rows_differ; /* between nodes that are to have the same */
} fm_nursery;

void fm_nursery_cleanup(fm_nursery *nursery);

static inline size_t fm_nursery_members(const fm_nursery *nursery)
{
    return nursery->members.size / sizeof(fm_member);
}

/* Of all members, each row counted once. */
size_t fm_nursery_rows(const fm_nursery *nursery);

/* Of a node with `rows`, how many may be expected in one of the twins. */
double fm_nursery_twin_rows(const fm_nursery *nursery, size_t twin, size_t rows);

/* Starts the tree of the output that is due, anew if need be; after the last, asks for scores. */
FM_CHECKED fm_status fm_nursery_plant(fm_nursery *nursery, fm_error *error);

/* The totals of the twins, once the root's is known. */
void fm_nursery_totals(fm_sum totals[2], fm_nursery *nursery);

/* Goes on from `best`, to the next twins or the next tree. */
FM_CHECKED fm_status fm_nursery_grow(fm_nursery *nursery, fm_error *error);

#endif
