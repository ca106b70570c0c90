/* Forests from groves, and from texts that are unusual or broken. */
#include "base/random.h"
#include "models/trees/forest_grove.h"
#include "models/trees/forest_notes.h"
#include "models/trees/forest_shap.h"
#include "models/trees/forest_text.h"
#include "tests/support/check.h"
#include "tests/support/specimen.h"

#include <float.h>
#include <math.h>

/* Leaf 0 where a <= 0.7; else leaf 1 for the categories 1 and 33 of b, and leaf 2 for the rest. */
static const char SMALL[] =
    "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
    "max_feature_idx=1\nobjective=binary sigmoid:1\nfeature_names=a b\n"
    "feature_infos=[0:1] -1:1:33\ntree_sizes=1\n\n"
    "Tree=0\nnum_leaves=3\nnum_cat=1\nsplit_feature=0 1\nsplit_gain=2 1\n"
    "threshold=0.69999999 0\ndecision_type=2 9\nleft_child=-1 -2\n"
    "right_child=1 -3\nleaf_value=10 20 40\nleaf_count=4 1 3\n"
    "internal_count=8 4\ncat_boundaries=0 2\ncat_threshold=2 2\n"
    "is_linear=0\n\nend of trees\n\nparameters:\nend of parameters\n"
    "pandas_categorical:null\n";

static fm_status read_changed(fm_forest *forest, const char *old, const char *new)
{
    FM_OWNED(fm_buffer) text = {0};
    const char *at = strstr(SMALL, old);
    require(at);
    fm_buffer_print(&text, "%.*s%s%s", (int)(at - SMALL), SMALL, new, at + strlen(old));
    return fm_forest_read(forest, fm_buffer_bytes(&text), &check_error);
}

static double score_of(const fm_forest *forest, float a, float b)
{
    double score;
    fm_forest_score(&score, forest, (const float[]){a, b}, 1);
    return score;
}

TEST(categories_are_cut_to_whole_numbers_and_what_is_none_goes_right)
{
    static const float left[] = {1, 1.9F, 33};
    static const float right[] = {0, -0.5F, -1, -31, 2, 65, NAN, 4294967296.0F, FLT_MAX};
    FM_OWNED(fm_forest) forest = {0};
    assert_ok(read_changed(&forest, "", ""));
    for (size_t i = 0; i < FM_COUNT(left); i++)
        assert_near(score_of(&forest, 1, left[i]), 20, 0);
    for (size_t i = 0; i < FM_COUNT(right); i++)
        assert_near(score_of(&forest, 1, right[i]), 40, 0);
}

/* As a float, 0.7 is 0.699999988. */
TEST(a_float_from_text_goes_where_its_decimal_would)
{
    FM_OWNED(fm_forest) forest = {0};
    assert_ok(read_changed(&forest, "", ""));
    assert_near(score_of(&forest, 0.7F, 0), 10, 0);
    fm_forest_prepare(&forest, true);
    assert_near(score_of(&forest, 0.7F, 0), 40, 0);
    assert_near(score_of(&forest, nextafterf(0.7F, 0), 0), 10, 0);
}

TEST(lines_may_end_in_crlf)
{
    FM_OWNED(fm_buffer) text = {0};
    for (const char *at = SMALL; *at; at++)
        fm_buffer_print(&text, "%s%c", *at == '\n' ? "\r" : "", *at);

    FM_OWNED(fm_forest) forest = {0};
    assert_ok(fm_forest_read(&forest, fm_buffer_bytes(&text), &check_error));
    assert_string_equal(forest.names[1], "b");
    assert_near(score_of(&forest, 1, 33), 20, 0);
}

TEST(what_is_broken_or_unsupported_is_refused_by_name)
{
    static const char *const cases[][3] = {
        {"is_linear=0", "is_linear=1", "tree 0: linear trees are not supported"},
        {"v4", "v5", "its version is \"v5\""},
        {"binary", "binery", "unknown objective \"binery\""},
        {"binary", "multiclass", "does not go with 1 tree a round"},
        {"sigmoid:1", "sigmoid:nan", "sigmoid must be"},
        {"iteration=1", "iteration=0", "num_tree_per_iteration must be"},
        {"idx=1", "idx=2000000000", "feature_names has 2 values"},
        {"sizes=1", "sizes=1 1", "tree_sizes has 2 values"},
        {"leaves=3", "leaves=2000000000", "leaf_value has 3 values"},
        {"leaves=3", "leaves=-3", "num_leaves must be"},
        {"cat=1", "cat=2000000000", "num_cat must be"},
        {"feature=0 1", "feature=0 2", "split 1: it is on feature 2"},
        {"feature=0 1", "feature=0 -1", "value 2 of split_feature"},
        {"feature=0 1", "feature=0 1x", "value 2 of split_feature"},
        {"feature=0 1", "feature=0", "split_feature has 1 value"},
        {"0.69999999 0", "nan 0", "its threshold is not a number"},
        {"0.69999999 0", "0 1", "names set 1"},
        {"0.69999999 0", "0 0.5", "names set 0.5"},
        {"type=2 9", "type=12 9", "no decision_type 12"},
        {"child=1 -3", "child=1 0", "its child 0 is neither"},
        {"child=1 -3", "child=1 1", "its child 1 is neither"},
        {"child=1 -3", "child=2 -3", "its child 2 is neither"},
        {"child=1 -3", "child=1 -2147483648", "is neither"},
        {"child=1 -3", "child=-2 -3", "has two parents"},
        {"10 20 40", "10 inf 40", "leaf 1 is not finite"},
        {"count=4 1 3", "count=4 -1 3", "value 2 of leaf_count"},
        {"boundaries=0 2", "boundaries=0 4000000000", "cat_threshold has 2 values"},
        {"boundaries=0 2", "boundaries=3 2", "do not rise"},
        {"end of parameters", "", "cut off"},
        {":null", ":[[", "broken JSON"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_forest) forest = {0};
        assert_refused(read_changed(&forest, cases[i][0], cases[i][1]), cases[i][2]);
    }
}

TEST(a_text_that_ends_before_its_trees_do_is_refused)
{
    const size_t whole = (size_t)(strstr(SMALL, "\n\nparameters") - SMALL);
    for (size_t size = 0; size < whole; size++) {
        FM_OWNED(fm_forest) forest = {0};
        assert_refused(fm_forest_read(&forest, (fm_bytes){SMALL, size}, &check_error),
                       size < 5 ? "not a text model" : "cut off");
    }
}

TEST(whatever_is_read_after_a_byte_has_changed_leads_to_a_leaf_and_can_be_explained)
{
    size_t taken = 0;
    for (size_t at = 0; at + 1 < sizeof SMALL; at++) {
        for (const char *other = "09- \n"; *other; other++) {
            char text[sizeof SMALL];
            memcpy(text, SMALL, sizeof text);
            text[at] = *other;

            FM_OWNED(fm_forest) forest = {0};
            FM_OWNED(fm_shap) *shap = NULL;
            if (fm_forest_read(&forest, (fm_bytes){text, sizeof text - 1}, &check_error) != FM_OK ||
                fm_shap_create(&shap, &forest, &check_error) != FM_OK || forest.tree_count == 0)
                continue;

            uint32_t leaf;
            double parts[3];
            fm_forest_find_leaves(&leaf, &forest, (const float[]){1, 33}, 1);
            fm_shap_explain(parts, shap, (const float[]){1, 33});
            assert_true(leaf < 3 && isfinite(parts[0] + parts[1] + parts[2]));
            taken++;
        }
    }
    assert_true(taken > 100);
}

/* Knowing nothing gives 22.5; only a, 35; only b, 15; and both, 20. */
TEST(contributions_are_shapley_values_and_need_counts)
{
    FM_OWNED(fm_forest) forest = {0};
    FM_OWNED(fm_shap) *shap = NULL;
    double parts[3];
    assert_ok(read_changed(&forest, "", ""));
    assert_ok(fm_shap_create(&shap, &forest, &check_error));
    fm_shap_explain(parts, shap, (const float[]){1, 33});
    assert_near(parts[0], (12.5 + 5) / 2, 1e-13);
    assert_near(parts[1], (-7.5 - 15) / 2, 1e-13);
    assert_near(parts[2], 22.5, 1e-13);

    FM_OWNED(fm_forest) bare = {0};
    fm_shap *none;
    assert_ok(read_changed(&bare, "leaf_count=4 1 3\n", ""));
    assert_refused(fm_shap_create(&none, &bare, &check_error), "no leaf_count");
}

static void put_series(fm_buffer *text, const char *key, size_t count, long first, long step)
{
    fm_buffer_print(text, "%s=", key);
    for (size_t i = 0; i < count; i++)
        fm_buffer_print(text, "%ld ", first + step * (long)i);
    fm_buffer_print(text, "\n");
}

/* Fork n sends to leaf n, whose value is n, what is not above n in column n % columns. */
static void read_chain(fm_forest *forest, size_t depth, size_t columns)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text,
                    "tree\nversion=v3\nnum_tree_per_iteration=1\nlabel_index=0\n"
                    "max_feature_idx=%zu\n",
                    columns - 1);
    put_series(&text, "feature_names", columns, 0, 1);
    put_series(&text, "feature_infos", columns, 0, 0);
    fm_buffer_print(&text, "Tree=0\nnum_leaves=%zu\nnum_cat=0\nsplit_feature=", depth + 1);
    for (size_t i = 0; i < depth; i++)
        fm_buffer_print(&text, "%zu ", i % columns);
    fm_buffer_print(&text, "\n");
    put_series(&text, "right_child", depth - 1, 1, 1);
    text.size--;
    fm_buffer_print(&text, "-%zu\n", depth + 1);
    put_series(&text, "left_child", depth, -1, -1);
    put_series(&text, "threshold", depth, 0, 1);
    put_series(&text, "decision_type", depth, 0, 0);
    put_series(&text, "leaf_value", depth + 1, 0, 1);
    put_series(&text, "leaf_count", depth + 1, 1, 0);
    put_series(&text, "internal_count", depth, (long)depth + 1, -1);
    fm_buffer_print(&text, "end of trees\n");
    assert_ok(fm_forest_read(forest, fm_buffer_bytes(&text), &check_error));
}

TEST(the_deepest_trees_are_walked_and_their_contributions_add_up)
{
    static const size_t shapes[][2] = {{131071, 2}, {512, 512}};
    for (size_t s = 0; s < FM_COUNT(shapes); s++) {
        const size_t depth = shapes[s][0];
        const size_t columns = shapes[s][1];
        float row[512];
        for (size_t i = 0; i < columns; i++)
            row[i] = (float)depth - 3;

        FM_OWNED(fm_forest) forest = {0};
        FM_OWNED(fm_shap) *shap = NULL;
        double parts[513];
        double sum;
        read_chain(&forest, depth, columns);
        fm_forest_score(&sum, &forest, row, 1);
        assert_near(sum, (double)depth - 3, 0);

        assert_ok(fm_shap_create(&shap, &forest, &check_error));
        fm_shap_explain(parts, shap, row);
        for (size_t i = 0; i <= columns; i++)
            sum -= parts[i];
        assert_near(sum, 0, 1e-10 * (double)depth);
    }

    FM_OWNED(fm_forest) forest = {0};
    fm_shap *none;
    read_chain(&forest, 513, 513);
    assert_refused(fm_shap_create(&none, &forest, &check_error), "513 splits deep");
}

enum {
    COLUMNS = 3,
    OUTPUTS = 3,
    TREES = 30,
    CUTS = 9,
};

static fm_feature feature_of(const float *marks, size_t count, bool is_categorical,
                             bool has_missing)
{
    fm_feature feature = {(uint32_t)count + !is_categorical + has_missing, is_categorical,
                          has_missing, .least = 0};
    for (size_t i = 0; i < FM_MOST_BINS; i++)
        feature.marks[i] = i < count ? marks[i] : INFINITY;
    return feature;
}

/* Any that a search may make. */
static fm_cut draw_cut(fm_random *random, const fm_feature *features, size_t leaves)
{
    fm_cut cut = {(uint32_t)fm_random_below(random, leaves),
                  .column = (uint32_t)fm_random_below(random, COLUMNS)};
    const fm_feature *feature = &features[cut.column];
    const size_t plain = fm_feature_plain_bins(feature);
    if (feature->is_categorical)
        cut.left[0] = fm_random_below(random, (size_t)1 << plain);
    else
        cut.left[0] = ((size_t)1 << fm_random_below(random, plain + 1)) - 1 +
                      (fm_random_below(random, 1U + feature->has_missing) << plain);
    return cut;
}

static void draw_grove(fm_grove *grove, fm_buffer *bytes)
{
    const fm_feature features[COLUMNS] = {
        feature_of((const float[]){-2, 0, 1e-36F, 0.7F, 5}, 5, false, true),
        feature_of((const float[]){-2, -1e-36F, 0.1F, FLT_MAX}, 4, false, false),
        feature_of((const float[]){0, 5, 31, 32, 300}, 5, true, true),
    };
    fm_random random = fm_random_stream(1, FM_FOR_WEIGHTS, 0, 0);
    fm_buffer_append(bytes, &(fm_grove_head){COLUMNS, OUTPUTS}, sizeof(fm_grove_head));
    fm_buffer_append(bytes, features, sizeof features);
    fm_buffer_append(bytes, (const double[]){0.1, -0.7, 3}, OUTPUTS * sizeof(double));

    for (size_t t = 0; t < TREES; t++) {
        const fm_stem stem = {t % 7 == 1 ? 0 : CUTS, {0, 1, 1}};
        fm_buffer_append(bytes, &stem, sizeof stem);
        for (size_t n = 0; n < stem.count; n++) {
            const double value = 1 / (double)(t * CUTS + n + 3);
            const fm_branching branching = {
                draw_cut(&random, features, n + 1), 1, {{value, 1, 1}, {-value, 1, 1}}};
            fm_buffer_append(bytes, &branching, sizeof branching);
        }
    }
    assert_ok(fm_grove_open(grove, fm_buffer_bytes(bytes), &check_error));
}

static void assert_as_bins(const fm_forest *forest, const fm_grove *grove, const float *row)
{
    double scores[OUTPUTS];
    double wanted[OUTPUTS];
    uint32_t found[TREES];
    fm_forest_score(scores, forest, row, 1);
    fm_forest_find_leaves(found, forest, row, 1);
    memcpy(wanted, grove->starts, sizeof wanted);

    for (size_t t = 0, at = grove->trees_at; t < TREES; t++) {
        const fm_stem *stem = fm_grove_next(grove, &at);
        size_t leaf = 0;
        for (size_t n = 0; n < stem->count; n++) {
            const fm_cut *cut = &fm_stem_branchings(stem)[n].cut;
            const size_t bin = fm_feature_bin(&grove->features[cut->column], row[cut->column]);
            leaf = cut->leaf == leaf && !fm_cut_goes_left(cut, bin) ? n + 1 : leaf;
        }

        fm_bud leaves[CUTS + 1];
        fm_stem_leaves(leaves, stem);
        wanted[t % OUTPUTS] += leaves[leaf].value;
        assert_int_equal(found[t], leaf);
    }
    assert_memory_equal(scores, wanted, sizeof scores);
}

TEST(a_groves_forest_gives_the_very_scores_of_its_bins_also_once_it_is_written_and_read)
{
    const float numbers[] = {
        NAN,    -FLT_MAX, -2,   nextafterf(-2, 0),   -2e-35F, -1e-36F, 0, 2e-36F,
        2e-35F, 0.1F,     0.7F, nextafterf(0.7F, 1), 5,       FLT_MAX};
    static const float categories[] = {NAN, 0, 1, 5, 31, 32, 300, 301};
    FM_OWNED(fm_buffer) bytes = {0};
    FM_OWNED(fm_buffer) text = {0};
    FM_OWNED(fm_forest) made = {0};
    FM_OWNED(fm_forest) read = {0};
    fm_grove grove;
    draw_grove(&grove, &bytes);
    assert_ok(fm_forest_from_grove(&made, &grove, FM_GOAL_MULTICLASS, 0.1, &check_error));
    assert_ok(fm_forest_write(&text, &made, &check_error));
    assert_ok(fm_forest_read(&read, fm_buffer_bytes(&text), &check_error));
    fm_forest_prepare(&read, true);

    const size_t count = FM_COUNT(numbers);
    for (size_t i = 0; i < count * count * FM_COUNT(categories); i++) {
        const float row[] = {numbers[i % count], numbers[i / count % count],
                             categories[i / count / count]};
        assert_as_bins(&made, &grove, row);
        assert_as_bins(&read, &grove, row);
    }
}

static void assert_columns(const char *infos, const char *lists, const char *wanted)
{
    FM_OWNED(fm_model_file) file = {0};
    assert_ok(read_changed(&file.forest, "[0:1] -1:1:33", infos));
    file.forest.pandas = specimen_json(lists);
    const fm_status status = fm_forest_notes(&file.notes, &file.forest, &check_error);
    if (!wanted) {
        assert_refused(status, "does not show which columns");
        return;
    }

    assert_ok(status);
    FM_OWNED(json_t) *expected = specimen_json(wanted);
    for (size_t i = 0; i < 2; i++) {
        const json_t *column =
            json_array_get(json_object_get(file.notes.preprocessing, "columns"), i);
        const json_t *categories = json_object_get(column, "categories");
        assert_true(json_equal(categories ? categories : json_null(), json_array_get(expected, i)));
    }
}

TEST(the_lists_of_pandas_find_their_columns_or_are_refused)
{
    assert_columns("[0:1] -1:0:1", "[[2.0, 2.5]]", "[null, ['2', '2.5']]");
    assert_columns("[0:1] -1:0:1", "[[false, true], ['x']]", "[['false', 'true'], ['x']]");
    assert_columns("[0:1] [0:1]", "[['low', 'high']]", NULL);
    assert_columns("-1:0 -1:0:1", "[['x']]", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(categories_are_cut_to_whole_numbers_and_what_is_none_goes_right),
        cmocka_unit_test(a_float_from_text_goes_where_its_decimal_would),
        cmocka_unit_test(lines_may_end_in_crlf),
        cmocka_unit_test(what_is_broken_or_unsupported_is_refused_by_name),
        cmocka_unit_test(a_text_that_ends_before_its_trees_do_is_refused),
        cmocka_unit_test(
            whatever_is_read_after_a_byte_has_changed_leads_to_a_leaf_and_can_be_explained),
        cmocka_unit_test(contributions_are_shapley_values_and_need_counts),
        cmocka_unit_test(the_deepest_trees_are_walked_and_their_contributions_add_up),
        cmocka_unit_test(
            a_groves_forest_gives_the_very_scores_of_its_bins_also_once_it_is_written_and_read),
        cmocka_unit_test(the_lists_of_pandas_find_their_columns_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
