/*
 * Boosted trees that are finished, in LightGBM's terms, and their answers to rows of floats.
 *
 *     forest_text.h     reads and writes LightGBM's text model
 *     forest_grove.h    makes a forest of what a run has learnt
 *     forest_notes.h    names its classes, columns and categories
 *     forest_shap.h     explains its scores
 */
#ifndef FM_MODELS_TREES_FOREST_H
#define FM_MODELS_TREES_FOREST_H

#include "base/json.h"
#include "base/text.h"
#include "models/trees/grove.h"
#include "models/truth.h"

/* The bits of a fork's `decision`. Without either of the last two, NaN counts as 0. */
enum {
    FM_FORK_CATEGORICAL = 1,
    FM_FORK_MISSING_LEFT = 2,
    FM_FORK_ZERO_IS_MISSING = 4, /* and so is NaN */
    FM_FORK_NAN_IS_MISSING = 8,
};

/* A number goes left if it is not above the threshold, and a category if it is in the set. */
typedef struct fm_fork {
    int32_t children[2]; /* left and right: a later fork, or ~n for leaf n */
    uint32_t column;
    uint32_t decision;
    double threshold; /* for categories, the number of the set */
    double gain;
    fm_bud bud;

    /* From fm_forest_prepare: */
    float limit; /* the greatest float that goes left */
    bool nan_goes_left;
} fm_fork;

typedef struct fm_tree {
    size_t leaf_count;
    fm_fork *forks; /* one fewer; the first is the root */
    fm_bud *leaves;
    size_t set_count;
    uint32_t *set_starts; /* [set_count + 1]: each set of categories is a run of `set_words` */
    uint32_t *set_words;
    double shrinkage; /* which the values include */
    size_t depth;     /* from fm_tree_check: the most forks above a leaf */
} fm_tree;

/* From a raw score to a prediction. */
typedef enum fm_link_function {
    FM_LINK_NONE,
    FM_LINK_SIGMOID,
    FM_LINK_SOFTMAX,
    FM_LINK_EXP,
    FM_LINK_SOFTPLUS,
    FM_LINK_SQUARE, /* which keeps the sign */
} fm_link_function;

/* Starts as {0}. Any number of threads may ask it, once it is prepared. */
typedef struct fm_forest {
    size_t columns;
    size_t outputs;
    size_t tree_count;
    fm_tree *trees; /* tree t adds to output t % outputs */

    const char *objective; /* such as "binary sigmoid:1"; empty for one of a user's own */
    fm_goal goal;
    fm_link_function link;
    double slope;  /* multiplies a raw score before the link */
    bool averages; /* as a random forest does, so the rounds also divide it */

    const char **names;   /* [columns] */
    const char **ranges;  /* [columns]: "[least:greatest]", categories as in "-1:0:3", or "none" */
    const char *declared; /* the columns that LightGBM was told are categorical, as in "1,4" */
    size_t label_index;   /* the label's place in the files that LightGBM itself reads */
    json_t *pandas;       /* a list of categories for each column that has them; or NULL */
    json_t *notes;        /* NULL unless fedmeme wrote it */
    fm_arena arena;
} fm_forest;

void fm_forest_cleanup(fm_forest *forest);

/* Sets goal, link and slope from `objective`, which must fit the outputs. */
FM_CHECKED fm_status fm_forest_set_objective(fm_forest *forest, const char *objective,
                                             fm_error *error);

/* Refuses all but a sound tree over so many columns, and finds its depth. */
FM_CHECKED fm_status fm_tree_check(fm_tree *tree, size_t columns, fm_error *error);

/*
 * Thresholds are doubles, and one may lie between a decimal and the float nearest to it. If rows
 * were read `from_text`, a float goes where its decimal would; if not, where it does itself.
 */
void fm_forest_prepare(fm_forest *forest, bool from_text);

bool fm_fork_goes_left(const fm_tree *tree, const fm_fork *fork, float value);

/* In these two, `rows` is [count][columns], with NaN for what is missing. */
void fm_forest_score(double *scores /* [count][outputs] */, const fm_forest *forest,
                     const float *rows, size_t count);
void fm_forest_find_leaves(uint32_t *leaves /* [count][trees] */, const fm_forest *forest,
                           const float *rows, size_t count);

/* Each turns one row's raw scores, in place: into LightGBM's predictions, or into the goal's. */
void fm_forest_apply_link(double *scores, const fm_forest *forest);
void fm_forest_meet_goal(double *scores, const fm_forest *forest);

/* As in LightGBM, only forks that gained something count. */
typedef struct fm_importance {
    size_t column;
    size_t splits;
    double gain;
} fm_importance;

/* Fills in one for each column, in their order. */
void fm_forest_weigh_columns(fm_importance *importances, const fm_forest *forest);

#endif
