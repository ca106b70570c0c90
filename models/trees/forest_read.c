#include "models/trees/forest_lists.h"
#include "models/trees/forest_text.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_OUTPUTS = 1 << 16
};

static const char END_OF_TREES[] = "end of trees";

/* Some lines of the text, each ended by a zero: the header, one tree, or all after the trees. */
typedef struct section {
    const char *start;
    const char *end;
} section;

bool fm_forest_is_text(fm_bytes text)
{
    return text.size > 4 &&
           (memcmp(text.data, "tree\n", 5) == 0 || memcmp(text.data, "tree\r", 5) == 0);
}

/* The first line that starts so, or else the end. */
static const char *find_line(section s, const char *start)
{
    const size_t length = strlen(start);
    const char *line = s.start;
    while (line < s.end && strncmp(line, start, length) != 0)
        line += strlen(line) + 1;
    return line;
}

/* The rest of that line, or NULL. */
static const char *find_after(section s, const char *start)
{
    const char *line = find_line(s, start);
    return line < s.end ? line + strlen(start) : NULL;
}

/* Empty if the key is not there. */
static const char *value_of(section s, const char *key)
{
    const char *value = find_after(s, fm_phrase_of("%s=", key).text);
    return value ? value : "";
}

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += *at != ' ' && (at[1] == ' ' || !at[1]);
    return count;
}

static fm_status expect_words(section s, const char *key, size_t count, fm_error *error)
{
    const size_t found = count_words(value_of(s, key));
    if (found != count)
        return FM_REFUSE(error, "%s has %s, and should have %zu", key,
                         fm_text_amount(found, "value").text, count);
    return FM_OK;
}

/* Each moves `*at` past the number. */
static bool parse_real(double *number, const char **at)
{
    char *end;
    *number = strtod(*at, &end);
    const bool is_number = end != *at && (*end == ' ' || !*end);
    *at = end;
    return is_number;
}

static bool parse_whole(double *number, const char **at, double least, double most)
{
    return parse_real(number, at) && *number >= least && *number <= most &&
           *number == floor(*number);
}

static bool parse_item(void *item, fm_list_item kind, const char **at)
{
    if (kind == FM_ITEM_DOUBLE)
        return parse_real(item, at);

    double number;
    if (!parse_whole(&number, at, kind == FM_ITEM_INT32 ? INT32_MIN : 0,
                     kind == FM_ITEM_INT32 ? INT32_MAX : UINT32_MAX))
        return false;

    if (kind == FM_ITEM_INT32)
        *(int32_t *)item = (int32_t)number;
    else if (kind == FM_ITEM_UINT32)
        *(uint32_t *)item = (uint32_t)number;
    else
        *(uint64_t *)item = (uint64_t)number;
    return true;
}

static fm_status read_count(size_t *count, section s, const char *key, size_t least, size_t most,
                            fm_error *error)
{
    const char *at = value_of(s, key);
    double number;
    if (!parse_whole(&number, &at, (double)least, (double)most) || count_words(at) > 0)
        return FM_REFUSE(error, "%s must be a whole number from %zu to %s", key, least,
                         fm_text_count(most).text);
    *count = (size_t)number;
    return FM_OK;
}

static fm_status read_list(fm_tree *tree, section s, const fm_tree_list *list, fm_error *error)
{
    const char *at = value_of(s, list->key);
    if (list->is_optional && count_words(at) == 0)
        return FM_OK;

    const fm_list_span span = fm_tree_span(tree, list->owner);
    FM_TRY(expect_words(s, list->key, span.count, error));
    for (size_t i = 0; i < span.count; i++)
        if (!parse_item(span.owners + i * span.stride + list->offset, list->item, &at))
            return FM_REFUSE(error, "value %zu of %s is not a number that can stand there", i + 1,
                             list->key);
    return FM_OK;
}

/* Nothing is allocated for a count until the text has shown that many values. */
static fm_status read_tree(fm_tree *tree, fm_forest *forest, section s, fm_error *error)
{
    if (strtod(value_of(s, "is_linear"), NULL) != 0)
        return FM_REFUSE(error, "linear trees are not supported; train without linear_tree");

    FM_TRY(read_count(&tree->leaf_count, s, "num_leaves", 1, INT32_MAX, error));
    FM_TRY(read_count(&tree->set_count, s, "num_cat", 0, tree->leaf_count - 1, error));
    FM_TRY(expect_words(s, "leaf_value", tree->leaf_count, error));

    fm_arena *arena = &forest->arena;
    FM_TRY(FM_ARENA_NEW(tree->forks, tree->leaf_count - 1, arena, error));
    FM_TRY(FM_ARENA_NEW(tree->leaves, tree->leaf_count, arena, error));
    FM_TRY(FM_ARENA_NEW(tree->set_starts, tree->set_count + 1, arena, error));
    FM_TRY(FM_ARENA_NEW(tree->set_words, count_words(value_of(s, "cat_threshold")), arena, error));
    for (const fm_tree_list *list = fm_tree_lists; list->key; list++)
        FM_TRY(read_list(tree, s, list, error));

    const char *shrinkage = value_of(s, "shrinkage");
    tree->shrinkage = *shrinkage ? strtod(shrinkage, NULL) : 1;
    return fm_tree_check(tree, forest->columns, error);
}

/* The first tree of `rest`, which starts with one, and then moves on to the next. */
static section take_tree(section *rest)
{
    const char *start = rest->start + strlen(rest->start) + 1;
    rest->start = find_line((section){start, rest->end}, "Tree=");
    return (section){start, rest->start};
}

static fm_status read_trees(fm_forest *forest, section header, section trees, fm_error *error)
{
    size_t count = 0;
    for (section rest = trees; rest.start < rest.end; count++)
        take_tree(&rest);

    /* Only the number of the sizes is checked, as a change of line ends makes them wrong. */
    if (find_after(header, "tree_sizes="))
        FM_TRY(expect_words(header, "tree_sizes", count, error));
    if (count % forest->outputs != 0)
        return FM_REFUSE(error, "it has %s, which do not make rounds of %zu",
                         fm_text_amount(count, "tree").text, forest->outputs);

    FM_TRY(FM_ARENA_NEW(forest->trees, count, &forest->arena, error));
    for (size_t t = 0; t < count; t++)
        FM_TRY_IN(read_tree(&forest->trees[t], forest, take_tree(&trees), error), error, "tree %zu",
                  t);
    forest->tree_count = count;
    return FM_OK;
}

/* One for each column. */
static fm_status read_words(const char ***words, fm_forest *forest, section header, const char *key,
                            fm_error *error)
{
    FM_TRY(expect_words(header, key, forest->columns, error));
    const char *text = value_of(header, key);
    char *copy;
    FM_TRY(FM_ARENA_NEW(copy, strlen(text) + 1, &forest->arena, error));
    FM_TRY(FM_ARENA_NEW(*words, forest->columns, &forest->arena, error));
    memcpy(copy, text, strlen(text) + 1);

    char *rest = NULL;
    for (size_t i = 0; i < forest->columns; i++)
        (*words)[i] = strtok_r(i == 0 ? copy : NULL, " ", &rest);
    return FM_OK;
}

static fm_status read_json(json_t **out, section s, const char *start, fm_error *error)
{
    const char *text = find_after(s, start);
    if (text)
        FM_TRY_IN(fm_json_parse_text(out, text, error), error, "the line \"%s\"", start);
    return FM_OK;
}

static fm_status read_header(fm_forest *forest, section header, fm_error *error)
{
    static const char *const versions[] = {"v2", "v3", "v4", NULL};
    const char *version = value_of(header, "version");
    if (!fm_text_is_among(version, versions, strcmp))
        return FM_REFUSE(error, "its version is \"%.20s\", and fedmeme reads v2 to v4", version);

    size_t last_column;
    FM_TRY(read_count(&forest->outputs, header, "num_tree_per_iteration", 1, MOST_OUTPUTS, error));
    FM_TRY(read_count(&forest->label_index, header, "label_index", 0, INT32_MAX, error));
    FM_TRY(read_count(&last_column, header, "max_feature_idx", 0, INT32_MAX, error));
    forest->columns = last_column + 1;
    forest->averages = find_after(header, "average_output") != NULL;

    FM_TRY(fm_forest_set_objective(forest, value_of(header, "objective"), error));
    FM_TRY(read_words(&forest->names, forest, header, "feature_names", error));
    FM_TRY(read_words(&forest->ranges, forest, header, "feature_infos", error));
    return read_json(&forest->notes, header, "fedmeme=", error);
}

static fm_status read_tail(fm_forest *forest, section tail, fm_error *error)
{
    if (find_after(tail, "parameters:") && !find_after(tail, "end of parameters"))
        return FM_REFUSE(error, "the file is cut off: it ends among its parameters");

    const char *declared = find_after(tail, "[categorical_feature: ");
    FM_TRY(fm_arena_copy_text(&forest->declared, &forest->arena, declared ? declared : "", error));
    return read_json(&forest->pandas, tail, "pandas_categorical:", error);
}

fm_status fm_forest_read(fm_forest *forest, fm_bytes text, fm_error *error)
{
    if (!fm_forest_is_text(text) || memchr(text.data, 0, text.size))
        return FM_REFUSE(error, "it is not a text model of LightGBM's");

    FM_OWNED(fm_buffer) copy = {0};
    FM_TRY(fm_buffer_assign(&copy, text, error));
    char *lines = copy.data;
    for (size_t i = 0; i < copy.size; i++)
        if (lines[i] == '\n' || lines[i] == '\r')
            lines[i] = '\0';

    const char *end = lines + copy.size;
    const section tail = {find_line((section){lines, end}, END_OF_TREES), end};
    if (tail.start >= end)
        return FM_REFUSE(error, "the file is cut off: it has no line \"%s\"", END_OF_TREES);

    const section header = {lines, find_line((section){lines, tail.start}, "Tree=")};
    FM_TRY(read_header(forest, header, error));
    FM_TRY(read_trees(forest, header, (section){header.end, tail.start}, error));
    FM_TRY(read_tail(forest, tail, error));
    fm_forest_prepare(forest, false);
    return FM_OK;
}
