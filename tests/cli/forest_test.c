/* From a run of trees to its file, and what that predicts. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>

#define TREES                      \
    "--set algorithm=boost --set " \
    "model={'kind':'gbdt','min_data_in_leaf':3,'min_data_per_group':3,'cat_smooth':1} "

static void write_table(const char *path, size_t first, size_t count)
{
    static const char *const wards[] = {"east", "a=b", "", "north wing", "7"};
    static const char *const fates[] = {"home", "stay", "away"};
    FM_OWNED(fm_buffer) csv = {0};
    fm_buffer_print(&csv, "age in years,ward,bed,mass,visit,ill,fate,grade\n");
    for (size_t i = first; i < first + count; i++) {
        const size_t age = i * 37 % 53;
        const size_t level = age / 10 + (i % 5 == 1 ? 2 : 0) + i % 7 % 2 + (i % 11 == 0);
        fm_buffer_print(&csv, "%s,%s,%zu,%zu,%zu,%s,%s,%zu\n",
                        i % 11 ? fm_phrase_of("%zu.1", age).text : "NA", wards[i % 5], i % 3 * 2,
                        1 + i % 4, i / 8, level > 3 ? "yes" : "no", fates[level / 2 % 3],
                        level / 2);
    }
    write_text(path, fm_buffer_text(&csv));
}

static void train(const char *data, const char *settings)
{
    write_table("train.csv", 0, 200);
    write_table("test.csv", 200, 64);
    write_text("table.json", "{\"nodes\": 3, \"rounds\": 2, \"data\": {\"source\": \"train.csv\", "
                             "\"test\": \"test.csv\", \"categorical\": [\"bed\"]}}");
    fedmeme(0, "sim table.json --threads 1 " TREES "%s %s", data, settings);
}

/* `measures` ends with NULL. */
static void assert_as_recorded(const char *source, size_t round, const char *const *measures)
{
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "eval model %s --json", source));
    for (; *measures; measures++)
        assert_near(fm_json_real(result, *measures),
                    query_number("SELECT %s FROM metrics WHERE split = 'test' AND round = %zu",
                                 *measures, round),
                    1e-12);
}

static const char BINARY[] = "--set data.label=ill --set data.weight=mass "
                             "--set data.ignore=['visit','fate','grade']";

TEST(an_export_scores_as_its_run_did_with_weights_and_names_all_that_it_has)
{
    train(BINARY, "");
    assert_contains(errors_of(fedmeme(0, "export 1 -o model")), "after round 2 (2 trees");
    assert_as_recorded("test.csv", 2, (const char *const[]){"loss", "accuracy", "auc", NULL});

    write_text("plain.csv", "bed,ward,age in years,ill\n0,east,52,yes\n4,east,1,no\n");
    assert_contains(errors_of(fedmeme(0, "eval model plain.csv")), "lacks the weights \"mass\"");
    assert_string_equal(errors_of(fedmeme(0, "eval model train.csv")), "");

    FM_OWNED(fm_buffer) text = {0};
    assert_ok(fm_file_read(&text, "model", SIZE_MAX, &check_error));
    assert_contains(text.data, "\nfeature_names=age_in_years ward bed\n");
    assert_contains(text.data, " -1:0:2:4\n");
    assert_contains(text.data, "\"a\\u003db\"");
    assert_contains(
        text.data,
        "\npandas_categorical:[[\"7\", \"a=b\", \"east\", \"north wing\"], [0, 1, 2, 3, 4]]\n");
    assert_contains(output_of(fedmeme(0, "importance model --format csv")), "\nage in years,");

    write_text("new.csv", "id,bed,ward,age in years\nA,0,a=b,52\nB,4,attic,1\n");
    const program *p = fedmeme(0, "predict model new.csv --keep id --give contributions");
    assert_contains(output_of(p), "id,age in years,ward,bed,(expected)\nA,");
    assert_contains(errors_of(p), "\"attic\"");
    assert_usage_error("export 1 --node 2 -o model", "have none of their own");
    assert_usage_error("export 1 -o model.safetensors", "end it in .txt");
}

TEST(three_classes_and_two_rounds_make_six_trees)
{
    train("--set data.label=fate --set data.ignore=['visit','ill','grade']", "");
    assert_contains(errors_of(fedmeme(0, "export 1 -o model")), "(6 trees");
    assert_as_recorded("test.csv", 2, (const char *const[]){"loss", "accuracy", NULL});
    assert_contains(output_of(fedmeme(0, "predict model test.csv --give probabilities")),
                    "away,home,stay\n");
}

TEST(a_ranking_is_scored_by_its_own_queries)
{
    train("--set data.label=grade --set data.task=rank --set data.query=visit "
          "--set data.ignore=['ill','fate']",
          "");
    fedmeme(0, "export 1 -o model");
    assert_as_recorded("test.csv", 2, (const char *const[]){"ndcg", NULL});
    assert_contains(output_of(fedmeme(0, "eval model test.csv --set eval.k=3")), "NDCG@3 0.");
    assert_contains(output_of(fedmeme(0, "predict model test.csv")), "score\n");
}

TEST(the_best_of_a_regression_that_overshoots_has_fewer_trees)
{
    train("--set data.label=grade --set data.task=regress --set data.ignore=['ill','fate']",
          "--set rounds=4 --set lr.base=2.5");
    assert_contains(errors_of(fedmeme(0, "export 1 --best -o model")), "after round 1 (1 tree,");
    assert_as_recorded("test.csv", 1, (const char *const[]){"loss", NULL});
}

TEST(trees_take_pixels_as_they_are_stored)
{
    write_text("pixels.json",
               "{\"nodes\": 2, \"rounds\": 3, \"data\": {\"source\": \"quarters\"}}");
    fedmeme(0, "sim pixels.json --threads 1 " TREES);
    fedmeme(0, "export 1 -o model");
    assert_as_recorded("quarters", 3, (const char *const[]){"loss", "accuracy", NULL});

    write_text("flat.csv", "1,2\n3,4\n");
    assert_usage_error("predict model flat.csv", "but the model takes 1x8x8");
}

TEST(a_network_has_no_leaves_contributions_or_importance)
{
    fedmeme(0, "sim small.json --threads 1");
    fedmeme(0, "export 1 -o model");
    assert_usage_error("predict model quarters --give leaves", "only trees have leaves");
    assert_usage_error("predict model quarters --give contributions", "only trees have contrib");
    assert_usage_error("importance model", "is a network");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(an_export_scores_as_its_run_did_with_weights_and_names_all_that_it_has),
        rigged(three_classes_and_two_rounds_make_six_trees),
        rigged(a_ranking_is_scored_by_its_own_queries),
        rigged(the_best_of_a_regression_that_overshoots_has_fewer_trees),
        rigged(trees_take_pixels_as_they_are_stored),
        rigged(a_network_has_no_leaves_contributions_or_importance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
