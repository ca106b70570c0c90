#include "models/trees/forest_lists.h"
#include "models/trees/forest_text.h"

#include <inttypes.h>
#include <stdlib.h>

static void put_item(fm_buffer *text, const void *item, fm_list_item kind)
{
    if (kind == FM_ITEM_DOUBLE)
        fm_buffer_print(text, "%.17g", *(const double *)item);
    else if (kind == FM_ITEM_INT32)
        fm_buffer_print(text, "%" PRId32, *(const int32_t *)item);
    else if (kind == FM_ITEM_UINT32)
        fm_buffer_print(text, "%" PRIu32, *(const uint32_t *)item);
    else
        fm_buffer_print(text, "%" PRIu64, *(const uint64_t *)item);
}

static void put_tree(fm_buffer *text, const fm_tree *tree, size_t number)
{
    fm_buffer_print(text, "Tree=%zu\nnum_leaves=%zu\nnum_cat=%zu\n", number, tree->leaf_count,
                    tree->set_count);
    for (const fm_tree_list *list = fm_tree_lists; list->key; list++) {
        if (list->owner >= FM_OF_SET_STARTS && tree->set_count == 0)
            continue;

        const fm_list_span span = fm_tree_span(tree, list->owner);
        fm_buffer_print(text, "%s=", list->key);
        for (size_t i = 0; i < span.count; i++) {
            fm_buffer_append(text, " ", i > 0);
            put_item(text, span.owners + i * span.stride + list->offset, list->item);
        }
        fm_buffer_print(text, "\n");
    }
    fm_buffer_print(text, "is_linear=0\nshrinkage=%.15g\n\n\n", tree->shrinkage);
}

static void put_words(fm_buffer *text, const char *key, const char *const *words, size_t count)
{
    fm_buffer_print(text, "%s=", key);
    for (size_t i = 0; i < count; i++)
        fm_buffer_print(text, "%s%s", i > 0 ? " " : "", words[i]);
    fm_buffer_print(text, "\n");
}

/* LightGBM refuses a line with a second "=". In JSON one can only be in a string. */
static void put_notes(fm_buffer *text, const json_t *notes)
{
    FM_OWNED(fm_buffer) json = {0};
    fm_json_print(&json, notes);
    text->failed |= json.failed;

    fm_buffer_print(text, "fedmeme=");
    for (const char *at = fm_buffer_text(&json); *at; at++)
        fm_buffer_append(text, *at == '=' ? "\\u003d" : at, *at == '=' ? strlen("\\u003d") : 1);
    fm_buffer_print(text, "\n");
}

static void put_header(fm_buffer *text, const fm_forest *forest)
{
    fm_buffer_print(text,
                    "tree\nversion=v4\nnum_class=%zu\nnum_tree_per_iteration=%zu\n"
                    "label_index=%zu\nmax_feature_idx=%zu\n",
                    forest->outputs, forest->outputs, forest->label_index, forest->columns - 1);
    if (*forest->objective)
        fm_buffer_print(text, "objective=%s\n", forest->objective);
    if (forest->averages)
        fm_buffer_print(text, "average_output\n");

    put_words(text, "feature_names", forest->names, forest->columns);
    put_words(text, "feature_infos", forest->ranges, forest->columns);
    if (forest->notes)
        put_notes(text, forest->notes);
}

/* LightGBM finds each tree by the sizes of those before it. */
static fm_status put_trees(fm_buffer *text, const fm_forest *forest, fm_error *error)
{
    FM_OWNED(fm_buffer) trees = {0};
    fm_buffer_print(text, "tree_sizes=");
    for (size_t t = 0; t < forest->tree_count; t++) {
        const size_t before = trees.size;
        put_tree(&trees, &forest->trees[t], t);
        fm_buffer_print(text, "%s%zu", t > 0 ? " " : "", trees.size - before);
    }

    FM_TRY(fm_buffer_check(&trees, error));
    fm_buffer_print(text, "\n\n");
    fm_buffer_append(text, trees.data, trees.size);
    fm_buffer_print(text, "end of trees\n");
    return FM_OK;
}

static int most_split_first(const void *a, const void *b)
{
    const fm_importance *left = a;
    const fm_importance *right = b;
    return left->splits != right->splits ? fm_compare(right->splits, left->splits)
                                         : fm_compare(left->column, right->column);
}

static fm_status put_importances(fm_buffer *text, const fm_forest *forest, fm_error *error)
{
    FM_OWNED_MEMORY fm_importance *importances = NULL;
    FM_TRY(FM_NEW(importances, forest->columns, error));
    fm_forest_weigh_columns(importances, forest);
    qsort(importances, forest->columns, sizeof *importances, most_split_first);

    fm_buffer_print(text, "\nfeature_importances:\n");
    for (size_t i = 0; i < forest->columns && importances[i].splits > 0; i++)
        fm_buffer_print(text, "%s=%zu\n", forest->names[importances[i].column],
                        importances[i].splits);
    return FM_OK;
}

/* Tools that build on LightGBM look here for the objective. */
static void put_parameters(fm_buffer *text, const fm_forest *forest)
{
    const char *objective = *forest->objective ? forest->objective : "custom";
    fm_buffer_print(text,
                    "\nparameters:\n[boosting: %s]\n[objective: %.*s]\n[num_class: %zu]\n\n"
                    "end of parameters\n",
                    forest->averages ? "rf" : "gbdt", (int)strcspn(objective, " "), objective,
                    forest->outputs);
}

fm_status fm_forest_write(fm_buffer *text, const fm_forest *forest, fm_error *error)
{
    put_header(text, forest);
    FM_TRY(put_trees(text, forest, error));
    FM_TRY(put_importances(text, forest, error));
    put_parameters(text, forest);

    fm_buffer_print(text, "\npandas_categorical:");
    fm_json_print(text, forest->pandas ? forest->pandas : json_null());
    fm_buffer_print(text, "\n");
    return fm_buffer_check(text, error);
}
