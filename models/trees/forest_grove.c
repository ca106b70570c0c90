#include "models/trees/forest_grove.h"

#include <math.h>

enum {
    MOST_CATEGORIES = 1 << 16
};

/* Beyond every float. It is what LightGBM writes for infinity. */
static const double FAR = 1e300;

/* The greatest double that rounds to `mark`, so that doubles go where their floats would. */
static double threshold_at(float mark)
{
    const double middle = ((double)mark + nextafterf(mark, INFINITY)) / 2;
    return isinf(middle) ? mark : (float)middle == mark ? middle : nextafter(middle, -INFINITY);
}

static void part_numbers(fm_fork *fork, const fm_cut *cut, const fm_feature *feature)
{
    const size_t bins = fm_feature_plain_bins(feature);
    size_t left = 0;
    while (left < bins && fm_cut_goes_left(cut, left))
        left++;

    fork->threshold = left == 0      ? -FAR
                      : left == bins ? FAR
                                     : threshold_at(feature->marks[left - 1]);
    fork->decision = feature->has_missing ? FM_FORK_NAN_IS_MISSING : 0;
    if (fm_cut_goes_left(cut, fm_feature_bin(feature, NAN)))
        fork->decision |= FM_FORK_MISSING_LEFT;
}

/* Adds a set to the tree, whose words are gathered in `words`. */
static fm_status part_categories(fm_fork *fork, fm_tree *tree, fm_buffer *words, const fm_cut *cut,
                                 const fm_feature *feature, fm_error *error)
{
    uint32_t set[MOST_CATEGORIES / 32] = {0};
    size_t count = 1;
    for (size_t bin = 0; bin < fm_feature_plain_bins(feature); bin++) {
        const float mark = feature->marks[bin];
        if (mark < 0 || mark >= MOST_CATEGORIES || mark != floorf(mark))
            return FM_REFUSE(error, "the trees are damaged: there is no category %g", mark);
        if (fm_cut_goes_left(cut, bin)) {
            count = (size_t)mark / 32 + 1;
            set[count - 1] |= UINT32_C(1) << (size_t)mark % 32;
        }
    }

    fm_buffer_append(words, set, count * sizeof *set);
    fork->decision = FM_FORK_CATEGORICAL | FM_FORK_NAN_IS_MISSING;
    fork->threshold = (double)tree->set_count;
    tree->set_starts[++tree->set_count] = (uint32_t)(words->size / sizeof *set);
    return fm_buffer_check(words, error);
}

/* Each fork takes the place of the leaf that it splits. */
static fm_status join_forks(fm_tree *tree, const fm_stem *stem, fm_error *error)
{
    FM_OWNED_MEMORY int32_t **holders = NULL; /* of each leaf: the child that it is */
    int32_t root;
    FM_TRY(FM_NEW(holders, tree->leaf_count, error));
    holders[0] = &root;
    tree->leaves[0] = stem->root;

    for (size_t n = 0; n < stem->count; n++) {
        const fm_branching *branching = &fm_stem_branchings(stem)[n];
        const size_t leaves[2] = {branching->cut.leaf, n + 1};
        fm_fork *fork = &tree->forks[n];
        *fork = (fm_fork){.column = branching->cut.column,
                          .gain = branching->gain,
                          .bud = tree->leaves[leaves[0]]};
        *holders[leaves[0]] = (int32_t)n;

        for (size_t side = 0; side < 2; side++) {
            fork->children[side] = ~(int32_t)leaves[side];
            holders[leaves[side]] = &fork->children[side];
            tree->leaves[leaves[side]] = branching->sides[side];
        }
    }
    return FM_OK;
}

static fm_status make_tree(fm_tree *tree, fm_arena *arena, const fm_grove *grove,
                           const fm_stem *stem, fm_error *error)
{
    tree->leaf_count = stem->count + 1;
    FM_TRY(FM_ARENA_NEW(tree->forks, stem->count, arena, error));
    FM_TRY(FM_ARENA_NEW(tree->leaves, tree->leaf_count, arena, error));
    FM_TRY(FM_ARENA_NEW(tree->set_starts, tree->leaf_count, arena, error));
    FM_TRY(join_forks(tree, stem, error));

    FM_OWNED(fm_buffer) words = {0};
    for (size_t n = 0; n < stem->count; n++) {
        const fm_cut *cut = &fm_stem_branchings(stem)[n].cut;
        const fm_feature *feature = &grove->features[cut->column];
        if (!fm_cut_is_sound(cut, feature))
            return FM_REFUSE(error, "the trees are damaged: a split does not fit its column");

        if (feature->is_categorical)
            FM_TRY(part_categories(&tree->forks[n], tree, &words, cut, feature, error));
        else
            part_numbers(&tree->forks[n], cut, feature);
    }

    FM_TRY(FM_ARENA_NEW(tree->set_words, words.size / sizeof(uint32_t), arena, error));
    memcpy(tree->set_words, fm_buffer_text(&words), words.size);
    return FM_OK;
}

static void add_start(fm_tree *tree, double start)
{
    for (size_t i = 0; i < tree->leaf_count; i++)
        tree->leaves[i].value += start;
    for (size_t i = 0; i + 1 < tree->leaf_count; i++)
        tree->forks[i].bud.value += start;
    tree->shrinkage = 1;
}

static void put_range(fm_buffer *text, const fm_feature *feature)
{
    if (feature->bins == 1) {
        fm_buffer_print(text, "none");
    } else if (feature->is_categorical) {
        fm_buffer_print(text, "-1");
        for (size_t bin = 0; bin < fm_feature_plain_bins(feature); bin++)
            fm_buffer_print(text, ":%.0f", feature->marks[bin]);
    } else {
        fm_buffer_print(text, "[%.17g:%.17g]", feature->least, feature->greatest);
    }
}

static fm_status describe_columns(fm_forest *forest, const fm_grove *grove, fm_error *error)
{
    fm_arena *arena = &forest->arena;
    FM_TRY(FM_ARENA_NEW(forest->names, grove->columns, arena, error));
    FM_TRY(FM_ARENA_NEW(forest->ranges, grove->columns, arena, error));

    FM_OWNED(fm_buffer) range = {0};
    for (size_t i = 0; i < grove->columns; i++) {
        fm_buffer_clear(&range);
        put_range(&range, &grove->features[i]);
        FM_TRY(fm_buffer_check(&range, error));
        FM_TRY(fm_arena_copy_text(&forest->ranges[i], arena, range.data, error));
        FM_TRY(fm_arena_copy_text(&forest->names[i], arena, fm_phrase_of("Column_%zu", i).text,
                                  error));
    }
    return FM_OK;
}

static fm_phrase objective_of(fm_goal goal, size_t outputs)
{
    if (goal == FM_GOAL_MULTICLASS)
        return fm_phrase_of("multiclass num_class:%zu", outputs);
    return fm_phrase_of("%s", goal == FM_GOAL_BINARY    ? "binary sigmoid:1"
                              : goal == FM_GOAL_RANKING ? "lambdarank"
                                                        : "regression");
}

fm_status fm_forest_from_grove(fm_forest *forest, const fm_grove *grove, fm_goal goal, double rate,
                               fm_error *error)
{
    if (grove->columns == 0 || grove->outputs == 0)
        return FM_REFUSE(error, "there are no trees yet");

    /* Before any round, the starts still need leaves to lie in. */
    static const fm_stem bare = {0};
    forest->columns = grove->columns;
    forest->outputs = grove->outputs;
    forest->tree_count = fm_max(grove->trees, grove->outputs);
    forest->declared = "";
    FM_TRY(fm_forest_set_objective(forest, objective_of(goal, grove->outputs).text, error));
    FM_TRY(describe_columns(forest, grove, error));
    FM_TRY(FM_ARENA_NEW(forest->trees, forest->tree_count, &forest->arena, error));

    size_t at = grove->trees_at;
    for (size_t t = 0; t < forest->tree_count; t++) {
        const fm_stem *stem = fm_grove_next(grove, &at);
        fm_tree *tree = &forest->trees[t];
        FM_TRY(make_tree(tree, &forest->arena, grove, stem ? stem : &bare, error));
        tree->shrinkage = rate;
        if (t < grove->outputs)
            add_start(tree, grove->starts[t]);
        FM_TRY(fm_tree_check(tree, forest->columns, error));
    }
    fm_forest_prepare(forest, false);
    return FM_OK;
}
