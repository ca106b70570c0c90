/*
 * One kind of exchange, with both its halves. Answers add up in any order to the same bits.
 *
 * A task is news (news.h) and then the question; an update is the head that news.h describes, and
 * then the answer.
 */
#ifndef FM_ALGORITHMS_BOOST_QUESTION_H
#define FM_ALGORITHMS_BOOST_QUESTION_H

#include "algorithms/boost/cache.h"
#include "algorithms/boost/nursery.h"

/* The numbers travel on the wire. */
enum {
    FM_ASK_NEW_SCORES = FM_TASK_TRAIN,
    FM_ASK_SKETCH = FM_TASK_OWN,
    FM_ASK_PRIOR,
    FM_ASK_PEAKS,
    FM_ASK_HISTOGRAMS,
    FM_ASK_VOTES,
    FM_ASK_WINNERS,
    FM_ASK_PROPOSALS,
};

/* A node at its task. */
typedef struct fm_sitting {
    fm_work *work;
    fm_boost_cache *cache;
    fm_reader question; /* aligned */
    fm_buffer *answer;

    /* The desk's: */
    fm_tallier *tallier;
    fm_buffer *scratch;
} fm_sitting;

struct fm_boost_question {
    size_t task;
    bool is_about_a_split; /* the tree must then start again if a node is lost */
    bool is_dealt_out;     /* each node has another part of the work, whatever its rows */

    /* Optional. Gets ready for the answers, and appends the question. */
    fm_status (*ask)(fm_buffer *question, fm_nursery *nursery, fm_error *error);

    fm_status (*answer)(fm_sitting *sitting, fm_error *error);

    /* Optional. The first reads past an answer, and fails the reader unless `take` can take it. */
    void (*check)(const fm_nursery *nursery, fm_reader *answer);
    void (*take)(fm_nursery *nursery, fm_reader *answer);

    /* Once all have answered. Sets the next question. */
    fm_status (*conclude)(fm_nursery *nursery, fm_error *error);

    /* What it can be expected to take of a node with so many rows. */
    fm_cost (*cost)(const fm_nursery *nursery, size_t rows);

    /* Bounds on the bytes of the question, in `task`, and of the answer, in `update`. */
    fm_needs (*needs)(const fm_setup *setup, size_t rows);
};

extern const fm_boost_question fm_question_sketch; /* binning.c */
extern const fm_boost_question fm_question_prior;
extern const fm_boost_question fm_question_peaks; /* scoring.c */
extern const fm_boost_question fm_question_scores;
extern const fm_boost_question fm_question_histograms; /* summing.c */
extern const fm_boost_question fm_question_votes;      /* voting.c */
extern const fm_boost_question fm_question_winners;
extern const fm_boost_question fm_question_proposals; /* proposing.c */

/* A host may add up the answers to fm_question_histograms. */
extern const fm_summing fm_histogram_summing;

#endif
