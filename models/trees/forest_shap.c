/*
 * On the way to a leaf, let s be the share of the training rows that a column's forks let through,
 * and p be 1 if they let this row through, or else 0. Shapley's weights are beta integrals, so the
 * leaf gives column i
 *
 *     value * (p_i - s_i) * integral from 0 to 1 of the product over j != i of f_j(t),
 *
 * where f_j(t) = s_j + (p_j - s_j) t. That is a polynomial, which Gauss-Legendre quadrature sums
 * exactly. One walk carries the product of all the f down, at each point t, and brings the sum over
 * the leaves of value * product up. An edge then credits its column with that sum, times what it
 * changed of (p - s) / f; along a way these changes add up to the leaf's own term.
 */
#include "models/trees/forest_shap.h"

#include <math.h>

enum {
    MOST_POINTS = 256, /* each is good for two columns on one way */
    NEWTON_STEPS = 8,
};

typedef struct passage {
    double share;  /* s */
    double passes; /* p */
} passage;

/* A fork or leaf on the way from the root, and the edge that leads to it. */
typedef struct step {
    int32_t node;
    uint32_t sides_done;
    uint32_t column;
    passage before;
} step;

struct fm_shap {
    const fm_forest *forest;
    size_t points;
    double places[MOST_POINTS];
    double weights[MOST_POINTS];
    double *expected;  /* [outputs] */
    passage *passages; /* [columns], on the present way */
    step *steps;       /* [depth + 1] */
    double *products;  /* [depth + 1][points], times the weights */
    double *sums;      /* the same */
    fm_arena arena;
};

/* The roots of the Legendre polynomial by Newton's method, moved to 0..1. */
static void place_points(fm_shap *shap)
{
    const double n = (double)shap->points;
    for (size_t i = 0; i < shap->points; i++) {
        double x = cos(M_PI * ((double)i + 0.75) / (n + 0.5));
        double slope = 1;
        for (size_t turn = 0; turn < NEWTON_STEPS; turn++) {
            double value = 1;
            double lower = 0;
            for (size_t degree = 0; degree < shap->points; degree++) {
                const double k = (double)degree;
                const double higher = ((2 * k + 1) * x * value - k * lower) / (k + 1);
                lower = value;
                value = higher;
            }
            slope = n * (x * value - lower) / (x * x - 1);
            x -= value / slope;
        }
        shap->places[i] = (1 - x) / 2;
        shap->weights[i] = 1 / ((1 - x * x) * slope * slope);
    }
}

static fm_status add_expected(double *sum, const fm_tree *tree, fm_error *error)
{
    if (tree->leaf_count == 1) {
        *sum += tree->leaves[0].value;
        return FM_OK;
    }

    double mean = 0;
    size_t rows = 0;
    for (size_t i = 0; i < tree->leaf_count; i++) {
        mean += (double)tree->leaves[i].rows * tree->leaves[i].value;
        rows += tree->leaves[i].rows;
    }
    if (rows == 0 || tree->forks[0].bud.rows == 0)
        return FM_REFUSE(error, "it has no leaf_count or internal_count, which SHAP values need");
    *sum += mean / (double)tree->forks[0].bud.rows;
    return FM_OK;
}

fm_status fm_shap_create(fm_shap **out, const fm_forest *forest, fm_error *error)
{
    FM_OWNED(fm_shap) *shap = NULL;
    FM_TRY(FM_NEW(shap, 1, error));
    fm_arena *arena = &shap->arena;
    FM_TRY(FM_ARENA_NEW(shap->expected, forest->outputs, arena, error));

    size_t depth = 1;
    for (size_t t = 0; t < forest->tree_count; t++) {
        FM_TRY_IN(add_expected(&shap->expected[t % forest->outputs], &forest->trees[t], error),
                  error, "tree %zu", t);
        depth = fm_max(depth, forest->trees[t].depth);
    }

    shap->forest = forest;
    shap->points = fm_divide_up(fm_min(depth, forest->columns), 2);
    if (shap->points > MOST_POINTS)
        return FM_REFUSE(error,
                         "a tree is %zu splits deep, and with this many columns SHAP values are "
                         "given for up to %d; train with max_depth",
                         depth, 2 * MOST_POINTS);

    FM_TRY(FM_ARENA_NEW(shap->passages, forest->columns, arena, error));
    FM_TRY(FM_ARENA_NEW(shap->steps, depth + 1, arena, error));
    FM_TRY(FM_ARENA_NEW(shap->products, (depth + 1) * shap->points, arena, error));
    FM_TRY(FM_ARENA_NEW(shap->sums, (depth + 1) * shap->points, arena, error));
    place_points(shap);
    for (size_t i = 0; i < forest->columns; i++)
        shap->passages[i] = (passage){1, 1};
    memcpy(shap->products, shap->weights, shap->points * sizeof(double));

    *out = FM_MOVE(shap);
    return FM_OK;
}

void fm_shap_destroy(fm_shap *shap)
{
    if (!shap)
        return;

    fm_arena_cleanup(&shap->arena);
    fm_free(shap);
}

static inline double factor(passage p, double t)
{
    return p.share + (p.passes - p.share) * t;
}

/* To the next child of the fork at `level`. False if no row of any kind goes there. */
static bool go_down(fm_shap *shap, const fm_tree *tree, size_t level, const float *row)
{
    const fm_fork *fork = &tree->forks[shap->steps[level].node];
    const size_t side = shap->steps[level].sides_done++;
    const int32_t child = fork->children[side];
    const fm_bud *bud = child < 0 ? &tree->leaves[~child] : &tree->forks[child].bud;

    const passage before = shap->passages[fork->column];
    const passage after = {
        before.share * (double)bud->rows / (double)fm_max(fork->bud.rows, 1),
        fm_fork_goes_left(tree, fork, row[fork->column]) == (side == 0) ? before.passes : 0};
    if (after.share == 0 && after.passes == 0)
        return false;
    shap->passages[fork->column] = after;
    shap->steps[level + 1] = (step){child, child < 0 ? 2 : 0, fork->column, before};

    const size_t points = shap->points;
    const double value = child < 0 ? bud->value : 0;
    const double *above = shap->products + level * points;
    double *products = shap->products + (level + 1) * points;
    double *sums = shap->sums + (level + 1) * points;
    for (size_t i = 0; i < points; i++) {
        products[i] = above[i] * factor(after, shap->places[i]) / factor(before, shap->places[i]);
        sums[i] = value * products[i];
    }
    return true;
}

static void go_up(double *contributions, fm_shap *shap, size_t level)
{
    const step *from = &shap->steps[level];
    const passage before = from->before;
    const passage after = shap->passages[from->column];
    shap->passages[from->column] = before;

    const size_t points = shap->points;
    const double *sums = shap->sums + level * points;
    double *above = shap->sums + (level - 1) * points;
    double integral = 0;
    for (size_t i = 0; i < points; i++) {
        integral += sums[i] / (factor(after, shap->places[i]) * factor(before, shap->places[i]));
        above[i] += sums[i];
    }

    /* Over their common denominator, the two (p - s) / f differ by this, whatever t is. */
    contributions[from->column] +=
        integral * (after.passes * before.share - before.passes * after.share);
}

static void explain_tree(double *contributions, fm_shap *shap, const fm_tree *tree,
                         const float *row)
{
    shap->steps[0] = (step){.sides_done = tree->leaf_count > 1 ? 0 : 2};
    memset(shap->sums, 0, shap->points * sizeof(double));

    for (size_t level = 0; level > 0 || shap->steps[0].sides_done < 2;) {
        if (shap->steps[level].sides_done < 2)
            level += go_down(shap, tree, level, row);
        else
            go_up(contributions, shap, level--);
    }
}

void fm_shap_explain(double *contributions, fm_shap *shap, const float *row)
{
    const fm_forest *forest = shap->forest;
    for (size_t output = 0; output < forest->outputs; output++) {
        double *own = contributions + output * (forest->columns + 1);
        memset(own, 0, forest->columns * sizeof *own);
        own[forest->columns] = shap->expected[output];

        for (size_t t = output; t < forest->tree_count; t += forest->outputs)
            explain_tree(own, shap, &forest->trees[t], row);
    }
}
