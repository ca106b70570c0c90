/* How one model did on one set of rows: what nodes measure, messages carry and records keep. */
#ifndef FM_BASE_SCORE_H
#define FM_BASE_SCORE_H

#include "base/bytes.h"
#include "base/text.h"

#include <math.h>

/* The numbers of both enums travel on the wire. */
typedef enum fm_role {
    FM_GLOBAL = 0,
    FM_LOCAL = 1,
    FM_MEME = 2,
    FM_TUNED = 3, /* a node's own model after fine-tuning */
} fm_role;

typedef enum fm_split {
    FM_TRAIN = 0,
    FM_HOLDOUT = 1,
    FM_TEST = 2,
} fm_split;

enum {
    FM_ROLES = 4,
    FM_SPLITS = 3,
    FM_MOST_SCORES_BYTES = 1 + FM_ROLES * FM_SPLITS * (2 + 4 + 5 * 8), /* on the wire */
};

/*
 * Means over the rows by their weights, and NaN for what does not apply or was not measured. In
 * regression the loss is the squared error in the label's own units. Ranking has only NDCG.
 * Start from fm_score_none, since a measure that is left zero is a score of 0.
 */
typedef struct fm_score {
    fm_role model;
    fm_split split;
    double loss;
    double accuracy;
    size_t samples;
    double auc;
    double ndcg;
    double weight; /* of all its rows, or in ranking its queries; 0 if that is just `samples` */
} fm_score;

static inline fm_score fm_score_none(fm_role model, fm_split split)
{
    return (fm_score){model, split, .loss = NAN, .accuracy = NAN, .auc = NAN, .ndcg = NAN};
}

/* NaN but in regression. */
static inline double fm_score_rmse(fm_score score)
{
    return isnan(score.accuracy) ? sqrt(score.loss) : NAN;
}

/* What a run's models are judged by. The numbers are those of a choice among the names. */
typedef enum fm_criterion {
    FM_BY_ACCURACY = 1,
    FM_BY_AUC,
    FM_BY_RMSE,
    FM_BY_NDCG,
    FM_BY_LOSS,
} fm_criterion;

/* As keys and columns have them; NULL ends the list. */
extern const char *const fm_criterion_names[];

static inline const char *fm_criterion_name(fm_criterion criterion)
{
    return fm_criterion_names[criterion - 1];
}

/* Accuracy for a name that is none of them. */
fm_criterion fm_criterion_named(const char *name);

/* For people: "accuracy", "AUC". */
const char *fm_criterion_title(fm_criterion criterion);

/* Whether less is better. The others lie between 0 and 1. */
static inline bool fm_criterion_falls(fm_criterion criterion)
{
    return criterion == FM_BY_RMSE || criterion == FM_BY_LOSS;
}

double fm_score_value(fm_score score, fm_criterion criterion);

/* What the best model is chosen by: the more the better. NaN is never the best. */
static inline double fm_score_merit(fm_score score, fm_criterion criterion)
{
    return (fm_criterion_falls(criterion) ? -1 : 1) * fm_score_value(score, criterion);
}

/* "84.31%", "84.31% auc 0.9120", "rmse 1.234", "ndcg 0.6543" or "-". */
fm_phrase fm_score_text(fm_score score);

/* Scores on their way to one, each measure the mean of those that have it. Starts as {0}. */
typedef struct fm_score_sum {
    struct fm_weighted_sum {
        double sum;
        double weight;
    } loss, accuracy, auc, ndcg;
    size_t samples;
    double weight;
} fm_score_sum;

void fm_score_sum_add(fm_score_sum *sum, fm_score score);

/* The score of all their rows together, except that the AUC is only a mean of AUCs. */
fm_score fm_score_sum_mean(const fm_score_sum *sum, fm_role model, fm_split split);

/* What a node has to say about one task: at most one score for each model and split. */
typedef struct fm_scores {
    size_t count;
    fm_score items[FM_ROLES * FM_SPLITS];
} fm_scores;

void fm_scores_add(fm_scores *scores, fm_score score);

/* NULL if there is none. */
const fm_score *fm_scores_find(const fm_scores *scores, fm_role model, fm_split split);

/*
 * u8 count, and for each: u8 model, u8 split, f64 loss, f64 accuracy, u32 samples. If the split has
 * its top bit set, f64 auc, f64 ndcg and f64 weight follow.
 */
void fm_put_scores(fm_buffer *buffer, const fm_scores *scores);
void fm_get_scores(fm_reader *reader, fm_scores *scores);
size_t fm_scores_size(const fm_scores *scores);

const char *fm_role_name(fm_role role);
const char *fm_split_name(fm_split split);

#endif
