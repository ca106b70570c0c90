#include "models/trees/forest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    ROWS_AT_ONCE = 128
};

void fm_forest_cleanup(fm_forest *forest)
{
    json_decref(forest->pandas);
    json_decref(forest->notes);
    fm_arena_cleanup(&forest->arena);
}

static fm_status check_fork(const fm_tree *tree, const fm_fork *fork, size_t columns,
                            fm_error *error)
{
    if (fork->column >= columns)
        return FM_REFUSE(error, "it is on feature %u, and max_feature_idx is %zu", fork->column,
                         columns - 1);
    if (fork->decision >= (FM_FORK_ZERO_IS_MISSING | FM_FORK_NAN_IS_MISSING))
        return FM_REFUSE(error, "there is no decision_type %u", fork->decision);

    const double threshold = fork->threshold;
    if (isnan(threshold))
        return FM_REFUSE(error, "its threshold is not a number");
    if (fork->decision & FM_FORK_CATEGORICAL &&
        (threshold < 0 || threshold >= (double)tree->set_count || threshold != floor(threshold)))
        return FM_REFUSE(error, "it names set %g of categories, and num_cat is %zu", threshold,
                         tree->set_count);
    return FM_OK;
}

/* A child comes after its parent, and has no other: so there is no cycle, and no orphan. */
static fm_status adopt_children(size_t *depths, fm_tree *tree, size_t parent, fm_error *error)
{
    const size_t forks = tree->leaf_count - 1;
    for (size_t side = 0; side < 2; side++) {
        const int32_t child = tree->forks[parent].children[side];
        const size_t place = child < 0 ? forks + (size_t)~child : (size_t)child;
        if (place <= parent || place >= (child < 0 ? forks + tree->leaf_count : forks))
            return FM_REFUSE(error, "its child %d is neither a leaf nor a later split", child);
        if (depths[place] > 0)
            return FM_REFUSE(error, "its child %d has two parents", child);

        depths[place] = depths[parent] + 1;
        tree->depth = fm_max(tree->depth, depths[place]);
    }
    return FM_OK;
}

fm_status fm_tree_check(fm_tree *tree, size_t columns, fm_error *error)
{
    for (size_t i = 0; i < tree->leaf_count; i++)
        if (!isfinite(tree->leaves[i].value))
            return FM_REFUSE(error, "the value of leaf %zu is not finite", i);
    for (size_t i = 0; i < tree->set_count; i++)
        if (tree->set_starts[i] > tree->set_starts[i + 1])
            return FM_REFUSE(error, "its cat_boundaries do not rise");

    FM_OWNED_MEMORY size_t *depths = NULL; /* of the forks, and then of the leaves */
    FM_TRY(FM_NEW(depths, 2 * tree->leaf_count, error));
    for (size_t i = 0; i + 1 < tree->leaf_count; i++) {
        FM_TRY_IN(check_fork(tree, &tree->forks[i], columns, error), error, "split %zu", i);
        FM_TRY_IN(adopt_children(depths, tree, i, error), error, "split %zu", i);
    }
    return FM_OK;
}

/* The decimal of up to 7 digits that reads as `value`, if there is one. */
static double as_written(float value)
{
    const double decimal = strtod(fm_phrase_of("%.7g", value).text, NULL);
    return (float)decimal == value ? decimal : value;
}

static float limit_of(double threshold, bool from_text)
{
    if (fabs(threshold) <= FM_NEARLY_ZERO)
        return threshold >= 0 ? FM_NEARLY_ZERO : nextafterf(-FM_NEARLY_ZERO, -INFINITY);

    const float nearest = (float)fmax(-FLT_MAX, fmin(threshold, FLT_MAX));
    const double stands_for = from_text ? as_written(nearest) : nearest;
    return stands_for <= threshold ? nearest : nextafterf(nearest, -INFINITY);
}

void fm_forest_prepare(fm_forest *forest, bool from_text)
{
    for (size_t t = 0; t < forest->tree_count; t++) {
        for (size_t i = 0; i + 1 < forest->trees[t].leaf_count; i++) {
            fm_fork *fork = &forest->trees[t].forks[i];
            fork->limit = limit_of(fork->threshold, from_text);
            fork->nan_goes_left =
                fork->decision & (FM_FORK_ZERO_IS_MISSING | FM_FORK_NAN_IS_MISSING)
                    ? (fork->decision & FM_FORK_MISSING_LEFT) != 0
                    : fork->threshold >= 0;
        }
    }
}

/* A value is cut to a whole number, so -0.5 is category 0. No set has NaN or a negative one. */
static bool is_in_set(const fm_tree *tree, size_t set, float value)
{
    if (!(value > -1 && value < 0x1p31F))
        return false;

    const size_t category = (size_t)(int32_t)value;
    const size_t word = tree->set_starts[set] + category / 32;
    return word < tree->set_starts[set + 1] && tree->set_words[word] >> category % 32 & 1;
}

static inline bool goes_left(const fm_tree *tree, const fm_fork *fork, float value)
{
    if (fork->decision & (FM_FORK_CATEGORICAL | FM_FORK_ZERO_IS_MISSING)) {
        if (fork->decision & FM_FORK_CATEGORICAL)
            return is_in_set(tree, (size_t)fork->threshold, value);
        if (fabsf(value) <= FM_NEARLY_ZERO)
            return fork->nan_goes_left;
    }
    return (value <= fork->limit) | ((isnan(value) != 0) & fork->nan_goes_left);
}

bool fm_fork_goes_left(const fm_tree *tree, const fm_fork *fork, float value)
{
    return goes_left(tree, fork, value);
}

/*
 * Leaves ~n in `places` for each row that ends in leaf n. The rows go down together, a level at a
 * time: no step then waits for the one before it, and no branch depends on a row's way.
 */
static void descend(int32_t *places, const fm_tree *tree, const float *rows, size_t count,
                    size_t columns)
{
    uint32_t moving[ROWS_AT_ONCE];
    for (uint32_t row = 0; row < count; row++) {
        moving[row] = row;
        places[row] = tree->leaf_count > 1 ? 0 : ~0;
    }

    for (size_t left = tree->leaf_count > 1 ? count : 0; left > 0;) {
        size_t kept = 0;
        for (size_t i = 0; i < left; i++) {
            const uint32_t row = moving[i];
            const fm_fork *fork = &tree->forks[places[row]];
            places[row] =
                fork->children[!goes_left(tree, fork, rows[row * columns + fork->column])];
            moving[kept] = row;
            kept += places[row] >= 0;
        }
        left = kept;
    }
}

void fm_forest_score(double *scores, const fm_forest *forest, const float *rows, size_t count)
{
    const size_t outputs = forest->outputs;
    for (size_t i = 0; i < count * outputs; i++)
        scores[i] = 0;

    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const size_t some = fm_min(ROWS_AT_ONCE, count - first);
        for (size_t t = 0; t < forest->tree_count; t++) {
            const fm_tree *tree = &forest->trees[t];
            int32_t places[ROWS_AT_ONCE];
            descend(places, tree, rows + first * forest->columns, some, forest->columns);

            double *sums = scores + first * outputs + t % outputs;
            for (size_t row = 0; row < some; row++)
                sums[row * outputs] += tree->leaves[~places[row]].value;
        }
    }
}

void fm_forest_find_leaves(uint32_t *leaves, const fm_forest *forest, const float *rows,
                           size_t count)
{
    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const size_t some = fm_min(ROWS_AT_ONCE, count - first);
        for (size_t t = 0; t < forest->tree_count; t++) {
            int32_t places[ROWS_AT_ONCE];
            descend(places, &forest->trees[t], rows + first * forest->columns, some,
                    forest->columns);
            for (size_t row = 0; row < some; row++)
                leaves[(first + row) * forest->tree_count + t] = (uint32_t)~places[row];
        }
    }
}

void fm_forest_weigh_columns(fm_importance *importances, const fm_forest *forest)
{
    for (size_t column = 0; column < forest->columns; column++)
        importances[column] = (fm_importance){.column = column};

    for (size_t t = 0; t < forest->tree_count; t++) {
        for (size_t i = 0; i + 1 < forest->trees[t].leaf_count; i++) {
            const fm_fork *fork = &forest->trees[t].forks[i];
            importances[fork->column].splits += fork->gain > 0;
            importances[fork->column].gain += fork->gain > 0 ? fork->gain : 0;
        }
    }
}
