/* `predict` and `eval`, and `data split` as a user meets it. */
#include "base/file.h"
#include "models/model_file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"
#include "tests/support/specimen.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USUAL[] = "{'divide': 255, 'mean': 0.5, 'std': 0.25}";

/*
 * The model's scores are its two inputs, and 0. The pixels 0 and 255 come in as -2 and 2, so the
 * four rows score (2, -2, 0), (-2, 2, 0), (-2, -2, 0) and (2, 2, 0). Their labels are 5, 9, 9
 * and 9.
 */
static void write_case(const char *classes, const char *preprocessing)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "{'layers': ['dense']}", "2", 3));
    memcpy(specimen_values(&s, "0.weight"), (const float[]){1, 0, 0, 1, 0, 0}, 6 * sizeof(float));
    memset(specimen_values(&s, "0.bias"), 0, 3 * sizeof(float));

    FM_OWNED(json_t) *names = specimen_json(classes);
    FM_OWNED(json_t) *how = specimen_json(preprocessing);
    assert_ok(fm_model_file_write("model", s.network, s.weights,
                                  (fm_model_notes){names, how, json_null()}, &check_error));

    write_idx("images", (const size_t[]){4, 2}, 2,
              (const uint8_t[]){255, 0, 0, 255, 0, 0, 255, 255});
    write_idx("labels", (const size_t[]){4}, 1, (const uint8_t[]){5, 9, 9, 9});
}

TEST(predictions_are_csv_with_quoted_names_and_need_no_labels)
{
    write_case("['cat', 'a,b', '5\\u0022']", USUAL);
    require(unlink("labels") == 0);

    assert_string_equal(output_of(fedmeme(0, "predict model images")),
                        "label\ncat\n\"a,b\"\n\"5\"\"\"\ncat\n");
    assert_contains(output_of(fedmeme(0, "predict model images --give scores")),
                    "cat,\"a,b\",\"5\"\"\"\n2");
}

TEST(a_class_that_reads_as_a_formula_stays_text_and_a_number_a_number)
{
    write_case("['=A1', '-1', '@b']", USUAL);
    assert_string_equal(output_of(fedmeme(0, "predict model images")),
                        "label\n'=A1\n-1\n'@b\n'=A1\n");
    assert_contains(output_of(fedmeme(0, "predict model images --give scores")), "'=A1,-1,'@b\n");
}

static void assert_first_row(const char *give, double a, double b, double c)
{
    char *at = strchr(output_of(fedmeme(0, "predict model images --give %s", give)), '\n');
    require(at);
    assert_near(strtod(at + 1, &at), a, 1e-6);
    assert_near(strtod(at + 1, &at), b, 1e-6);
    assert_near(strtod(at + 1, &at), c, 1e-6);
    assert_int_equal(*at, '\n');
}

TEST(scores_follow_the_stored_preprocessing_and_probabilities_are_their_softmax)
{
    write_case("['a', 'b', 'c']", USUAL);
    const double sum = exp(2) + exp(-2) + 1;
    assert_first_row("scores", 2, -2, 0);
    assert_first_row("probabilities", exp(2) / sum, exp(-2) / sum, 1 / sum);
}

TEST(predictions_go_to_any_file_but_the_inputs)
{
    write_case("['a', 'b', 'c']", USUAL);
    assert_string_equal(output_of(fedmeme(0, "predict model images -o out.csv")), "");
    assert_file_holds("out.csv", (fm_bytes){"label\na\nb\nc\na\n", 14});

    assert_usage_error("predict model images -o ./model", "is the model");
    assert_usage_error("predict model images -o images", "is part of the data");
    assert_usage_error("predict model images -o labels", "is part of the data");
}

TEST(eval_matches_labels_by_name_and_scores_each_class)
{
    write_case("['5', '9', '1']", USUAL);
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "eval model images --json"));
    const double losses = 2 * (log(exp(2) + exp(-2) + 1) - 2) + (log(2 * exp(-2) + 1) + 2) +
                          (log(2 * exp(2) + 1) - 2);
    assert_near(fm_json_real(result, "loss"), losses / 4, 1e-6);
    assert_near(fm_json_real(result, "accuracy"), 0.5, 0);

    FM_OWNED(json_t) *wanted = specimen_json(
        "[{'class': '5', 'rows': 1, 'predicted': 2, 'precision': 0.5, 'recall': 1.0},"
        " {'class': '9', 'rows': 3, 'predicted': 1, 'precision': 1.0, 'recall': "
        "0.3333333333333333},"
        " {'class': '1', 'rows': 0, 'predicted': 1, 'precision': 0.0, 'recall': null}]");
    assert_true(json_equal(json_object_get(result, "classes"), wanted));
    assert_contains(output_of(fedmeme(0, "eval model images")), "Accuracy 50.00%");
}

TEST(data_and_models_that_do_not_fit_get_one_line)
{
    write_case("['5', '6', '7']", USUAL);
    write_quarters("set", 4, 4);
    assert_usage_error("predict", "DATA is missing");
    assert_usage_error("predict model", "give DATA, and either a MODEL");
    assert_usage_error("predict model images --give score", "did you mean \"scores\"");
    assert_usage_error("predict model set", "set has rows of 1x8x8, but the model takes 2");
    assert_usage_error("eval model images",
                       "labels: row 2 has the label \"9\", which is not in the model's");

    write_case("['5', '6', '9']", "{'divide': 1, 'mean': 0, 'std': 1}");
    assert_usage_error("eval model images", "images holds 8-bit pixels (uint8), but the model was");
    write_case("['5', '6', '9']", "{'divide': 255, 'mean': 0, 'std': 0}");
    assert_usage_error("eval model images", "model: its preprocessing must");
    write_case("['5', '6', '5']", USUAL);
    assert_usage_error("eval model images", "model: the class \"5\" is listed twice");
}

TEST(an_answer_that_is_not_finite_gives_no_label)
{
    write_case("['a', 'b', 'c']", "{'divide': 255, 'mean': 0.5, 'std': 1e-300}");
    assert_contains(errors_of(fedmeme(1, "predict model images -o out.csv")),
                    "row 1 is not finite");
    assert_false(fm_file_exists("out.csv"));
}

TEST(an_exported_model_scores_as_its_run_recorded_on_the_source_and_on_its_split)
{
    write_quarters("quarters", 96, 150);
    simulate(RANDOM_THROUGHOUT "data.normalize={'mean':0.3,'std':0.2}");
    fedmeme(0, "export 1 -o model");
    fedmeme(0, "data split small.json -o out");

    static const char last[] = "FROM metrics WHERE split = 'test' AND round = 3";
    static const char *const sources[] = {"quarters", "out/test.npz"};
    for (size_t i = 0; i < FM_COUNT(sources); i++) {
        FM_OWNED(json_t) *result = json_of(fedmeme(0, "eval model %s --json", sources[i]));
        assert_int_equal(fm_json_count(result, "rows"), 150);
        assert_near(fm_json_real(result, "accuracy"), query_number("SELECT accuracy %s", last),
                    1e-12);
        assert_near(fm_json_real(result, "loss"), query_number("SELECT loss %s", last), 1e-12);
    }
}

TEST(a_split_says_what_is_missing_or_left_over)
{
    assert_usage_error("data split small.json", "-o DIR is missing");
    assert_usage_error("data split small.json -o small.json", "cannot make the folder");
    assert_usage_error("data split small.json -o out --set data.source=nodes",
                       "only deployed nodes");
    assert_usage_error("sim small.json --set data.source=nodes", "only deployed nodes");

    assert_contains(errors_of(fedmeme(0, "data split small.json -o out")), "96 rows for 4 nodes");
    assert_contains(errors_of(fedmeme(0, "data split small.json -o out --set nodes=3")),
                    "1 file from an earlier split, such as node-4.npz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(predictions_are_csv_with_quoted_names_and_need_no_labels),
        rigged(a_class_that_reads_as_a_formula_stays_text_and_a_number_a_number),
        rigged(scores_follow_the_stored_preprocessing_and_probabilities_are_their_softmax),
        rigged(predictions_go_to_any_file_but_the_inputs),
        rigged(eval_matches_labels_by_name_and_scores_each_class),
        rigged(data_and_models_that_do_not_fit_get_one_line),
        rigged(an_answer_that_is_not_finite_gives_no_label),
        rigged(an_exported_model_scores_as_its_run_recorded_on_the_source_and_on_its_split),
        rigged(a_split_says_what_is_missing_or_left_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
