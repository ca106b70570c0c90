/* Tables as a user meets them: training, `eval`, `predict` and `data split`. */
#include "models/model_file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <stdlib.h>
#include <sys/stat.h>

#define COLUMNS                                                                                 \
    "'divide': 1, 'mean': 0, 'std': 1, 'reading': {'label': 'y', 'missing': ['none']}, "        \
    "'columns': [{'name': 'x', 'mean': 10, 'std': 2}, {'name': 'tint', 'categories': ['blue', " \
    "'red']}]"

/* Its first output is (x - 10) / 2, and 1 more for blue or 3 less for red. Any second is 0. */
static void write_model(const char *classes, const char *preprocessing)
{
    FM_OWNED(json_t) *names = specimen_json(classes);
    FM_OWNED(json_t) *how = specimen_json(preprocessing);
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "{'layers': ['dense']}", "3", fm_max(json_array_size(names), 1)));
    memset(s.weights, 0, s.network->size * sizeof *s.weights);
    memcpy(specimen_values(&s, "0.weight"), (const float[]){1, 1, -3}, 3 * sizeof(float));
    assert_ok(fm_model_file_write("model", s.network, s.weights,
                                  (fm_model_notes){names, how, json_null()}, &check_error));
}

#define assert_prints(arguments, wanted) \
    assert_string_equal(output_of(fedmeme(0, arguments)), wanted)

TEST(predict_matches_columns_by_name_and_warns_of_new_categories)
{
    write_model("['hot', 'mild']", "{" COLUMNS "}");
    write_text("t.csv", "Tint;note;x\nblue;a;13\nred;b;none\npink;c;10,0\n");
    assert_prints("predict model t.csv", "label\nhot\nmild\nhot\n");
    assert_prints("predict model t.csv --give scores", "hot,mild\n2.5,0\n-3,0\n0,0\n");

    /* 1 / (1 + e^-2.5) */
    const program *p = fedmeme(0, "predict model t.csv --give probabilities");
    assert_contains(output_of(p), "hot,mild\n0.924141");
    assert_contains(output_of(p), "\n0.5,0.5\n");
    assert_contains(errors_of(p), "1 category that the model has never seen and takes as missing, "
                                  "such as \"pink\" in the column \"tint\"");

    write_text("t.csv", "tint;x\nblue;13\n;\n\nred;10\n;\n");
    assert_prints("predict model t.csv --give scores", "hot,mild\n2.5,0\n0,0\n-3,0\n");

    write_text("t.csv", "id;tint;x\n1;blue;13\n;;\n2;red;10\n");
    assert_prints("predict model t.csv --keep id", "id,label\n1,hot\n2,mild\n");

    write_text("t.csv", "x,hue\n1,red\n");
    assert_usage_error("predict model t.csv", "t.csv, line 1: there is no column \"tint\"");
}

TEST(a_file_without_a_header_is_taken_in_order_only_on_request)
{
    write_model("['hot', 'mild']", "{" COLUMNS "}");
    write_text("t.csv", "14,red\n");
    assert_usage_error("predict model t.csv", "set data.csv.header to false");
    assert_usage_error("predict model t.csv --set rounds=2", "no effect on a trained model");
    assert_prints("predict model t.csv --give scores --set data.csv.header=false",
                  "hot,mild\n-1,0\n");
    assert_usage_error("eval model t.csv --set data.csv.header=false",
                       "2 are expected besides the label");

    write_text("t.csv", "mild,14,red\n");
    assert_usage_error("predict model t.csv --set data.csv.header=false", "give its place");
    assert_contains(
        output_of(fedmeme(0, "eval model t.csv --set data.csv.header=false --set data.label=1")),
        "Accuracy 100.00%");
}

TEST(eval_scores_each_class)
{
    write_model("['hot', 'mild']", "{" COLUMNS "}");
    write_text("t.csv", "y,x,tint,z\nhot,12,blue,1\nmild,12,blue,1\nmild,12,red,1\nmild,8,red,1\n");
    const char *output = output_of(fedmeme(0, "eval model t.csv"));
    assert_contains(output, "Accuracy 75.00%");
    assert_contains(output, "hot       1          2     50.00%  100.00%");
    assert_contains(output, "mild      3          2    100.00%   66.67%");
    assert_contains(output_of(fedmeme(0, "eval model t.csv --format csv")),
                    "class,rows,predicted,precision,recall\nhot,1,2,0.5,1");

    write_text("t.csv", "y,x,tint\ncold,12,blue\n");
    assert_usage_error("eval model t.csv",
                       "line 2, column \"y\": the label \"cold\" is not in the model's");
}

TEST(regression_answers_in_the_labels_own_units)
{
    write_model("[]", "{" COLUMNS ", 'target': {'mean': 100, 'std': 10}}");
    write_text("t.csv", "x,tint,y\n12,blue,121\n10,red,63\n");
    assert_prints("predict model t.csv", "label\n120\n70\n");
    assert_prints("predict model t.csv --give scores", "score\n2\n-3\n");
    assert_usage_error("predict model t.csv --give probabilities", "has no probabilities");

    /* The misses are 1 and 7. */
    assert_prints("eval model t.csv", "RMSE 5 on 2 rows.\n");
    assert_prints("eval model t.csv --format csv", "rows,rmse\n2,5.0\n");
}

/* The price is 1000 + 20 x, and 300 more for red. Three sites have 40 rows each. */
static void write_prices(void)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "site;x;tint;price\n");
    for (int i = 0; i < 120; i++)
        fm_buffer_print(&text, "%c;%d,5;%s;%d\n", 'a' + i % 3, i % 23, i % 2 ? "red" : "blue",
                        1010 + 20 * (i % 23) + i % 2 * 300);
    write_text("t.csv", text.data);

    fm_buffer_clear(&text);
    fm_buffer_print(
        &text,
        "{\"model\": \"linear\", \"rounds\": 30, \"train\": {\"batch\": 4, \"optimizer\": \"sgd\"},"
        " \"lr\": {\"base\": 0.05}, \"data\": {\"source\": \"t.csv\", \"task\": \"regress\","
        " \"partition\": {\"kind\": \"column\", \"name\": \"site\", \"test\": \"c\"}}}");
    write_text("e.json", text.data);
}

TEST(a_linear_law_is_learnt_and_the_exported_model_scores_as_the_run_did)
{
    write_prices();
    FM_OWNED(json_t) *run = json_of(fedmeme(0, "sim e.json --json"));
    assert_true(json_is_null(json_object_get(run, "global_accuracy")));
    assert_near(fm_json_real(run, "global_rmse"), 0, 0.5);
    assert_near(fm_json_real(run, "local_rmse"), 0, 0.5);
    assert_rows("SELECT max(node) FROM metrics", "2");

    fedmeme(0, "export 1 -o model");
    write_text("new.csv", "tint,x\nred,50\n");
    assert_near(strtod(output_of(fedmeme(0, "predict model new.csv")) + strlen("label\n"), NULL),
                2300, 1);

    fedmeme(0, "data split e.json -o shares");
    FM_OWNED(json_t) *scored = json_of(fedmeme(0, "eval model shares/test.npz --json"));
    assert_int_equal(fm_json_count(scored, "rows"), 40);
    assert_near(fm_json_real(scored, "rmse"), fm_json_real(run, "global_rmse"), 1e-9);
}

TEST(a_split_table_keeps_its_names_and_categories)
{
    write_prices();
    fedmeme(0, "data split e.json -o shares --set nodes=1");
    assert_usage_error("check e.json --set data.source=shares/node-1.npz --set data.partition=iid "
                       "--set data.ignore=['x']",
                       "cannot drop \"x\"");
    fedmeme(0, "sim e.json --set rounds=2 --set nodes=1");
    fedmeme(0, "sim e.json --set rounds=2 --set nodes=1 --set data.source=shares/node-1.npz --set "
               "data.test=shares/test.npz --set data.partition=sequential");
    assert_rows(
        "SELECT count(*), count(DISTINCT model_sha256), count(DISTINCT global_rmse) FROM runs",
        "2|1|1");
    assert_rows("SELECT json_extract(data, '$.columns[1].categories') FROM runs WHERE id = 2",
                "[\"blue\",\"red\"]");
}

TEST(predict_copies_the_columns_to_keep_as_text)
{
    write_model("['hot', 'mild']", "{" COLUMNS "}");
    write_text("t.csv", "tint;id;x\nblue;007;13,0\nred;=A1,B;none\n");
    assert_prints("predict model t.csv --keep id --keep x",
                  "id,x,label\n007,\"13,0\",hot\n\"'=A1,B\",none,mild\n");
    write_text("t.csv", "tint,id,x\nblue,M\xfcller,13\nblue,M\xf6ller,13\n");
    assert_prints("predict model t.csv --keep id", "id,label\nM\xfcller,hot\nM\xf6ller,hot\n");
    assert_usage_error("predict model t.csv --keep key", "--keep: there is no column \"key\"");

    write_text("t.svm", "1 1:2 2:1\n");
    assert_usage_error("predict model t.svm --keep 1", "--keep is for CSV files");
}

TEST(an_unseen_category_cannot_turn_the_terminals_writing)
{
    const char turn[] = {(char)0xe2, (char)0x80, (char)0xae, 0};
    write_model("['hot', 'mild']", "{" COLUMNS "}");
    write_text("t.csv", fm_phrase_of("x,tint\n1,a%sb\n", turn).text);
    assert_contains(errors_of(fedmeme(0, "predict model t.csv")), "such as \"a?");
}

/* A regression on the table `training` must give one answer to both rows of `asked`. */
static void assert_answers_alike(const char *training, const char *flags, const char *asked)
{
    write_text("t.csv", training);
    write_text("t.json",
               "{\"data\": {\"source\": \"t.csv\", \"task\": \"regress\"}, \"nodes\": 1}");
    fedmeme(0, "sim t.json --set rounds=1 --set model=linear %s", flags);
    fedmeme(0, "export 1 -o model");

    write_text("t.csv", asked);
    char *second;
    const double first =
        strtod(strchr(output_of(fedmeme(0, "predict model t.csv")), '\n'), &second);
    assert_near(first, strtod(second, NULL), 0);
}

TEST(a_model_remembers_which_mark_groups_thousands)
{
    assert_answers_alike("income\ty\n10.000\t1\n20.000\t2\n30.000\t3\n40.000\t4\n50.000\t5\n",
                         "--set data.csv.decimal=comma", "income\tid\n30.000\ta\n30000\tb\n");
}

TEST(a_column_that_no_training_row_has_filled_changes_no_answer)
{
    assert_answers_alike("age,platelets,ill\n1,,1\n2,,2\n3,,3\n4,,4\n5,,5\n", "",
                         "age,platelets\n1,\n1,250000\n");
}

static void assert_doubted(const char *settings, const char *words)
{
    write_text("t.json", "{\"data\": {\"source\": \"sites/readme_a.csv\"}, \"nodes\": 2}");
    assert_contains(output_of(fedmeme(0, "check t.json %s", settings)), words);
}

TEST(a_test_set_that_would_mislead_is_warned_of)
{
    require(mkdir("sites", 0777) == 0);
    write_text("sites/README.txt", "Two wards.\n");
    write_text("sites/readme_a.csv", "age,ill\n1,no\n2,yes\n3,no\n4,yes\n");
    write_text("sites/b_test.csv", "age,ill\n1,0\n2,1\n3,no\n");

    assert_doubted("--set data.test=sites/readme_a.csv", "the test rows are trained on");
    assert_doubted("--set data.test=sites/b_test.csv", "the class of 2 test rows, such as \"0\"");
    assert_doubted("--set data.source=sites --set data.partition=files",
                   "the site \"b_test\" is trained on");
    assert_null(strstr(output_of(fedmeme(0, "check t.json")), "warning"));
}

TEST(a_run_is_not_resumed_once_its_classes_have_other_names)
{
    write_text("t.csv", "age,ill\n1,no\n2,yes\n3,no\n4,yes\n");
    write_text("t.json", "{\"data\": {\"source\": \"t.csv\"}, \"nodes\": 1, \"rounds\": 1}");
    fedmeme(0, "sim t.json");
    write_text("t.csv", "age,ill\n1,absent\n2,present\n3,absent\n4,present\n");
    assert_usage_error("sim --resume 1 --set rounds=2", "data");
}

TEST(init_does_not_pass_over_a_site_column_for_one_empty_cell)
{
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "hospital,age,y\n");
    for (int row = 0; row < 40; row++)
        fm_buffer_print(&file, "%s,%d,%d\n",
                        row == 7  ? ""
                        : row % 2 ? "North"
                                  : "South",
                        row % 9, row % 3);
    write_bytes("t.csv", fm_buffer_bytes(&file));
    assert_usage_error("init t.csv", "line 9, column \"hospital\": the site is empty");
}

TEST(trees_warn_of_categories_past_their_bins_and_take_no_weightless_site_for_diverged)
{
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "site,tint,w,y\n");
    for (int row = 0; row < 120; row++)
        fm_buffer_print(&file, "%c,t%d,%d,%d\n", 'a' + row % 3, row % 4, row % 3, row % 2);
    write_bytes("t.csv", fm_buffer_bytes(&file));
    write_text("t.json", "{\"data\": {\"source\": \"t.csv\"}, \"model\": \"gbdt\", \"rounds\": 1}");

    const program *p =
        fedmeme(0, "sim t.json --set model.max_bin=4 --set data.weight=w --set nodes=3 --set "
                   "data.holdout=0.2 --set data.partition={'kind':'column','name':'site'}");
    assert_contains(errors_of(p),
                    "\"tint\" has 4 categories, and by model.max_bin all but the commonest 3");
    assert_contains(output_of(p), "of 2 of the 3 nodes");
    assert_null(strstr(output_of(p), "diverged"));
}

TEST(a_model_reads_the_encoding_that_it_was_trained_on_and_utf8_too)
{
    write_text("t.csv", "id,gr\xf6\xdf"
                        "e,y\n\xe4,1,a\nb,2,b\nc,3,a\nd,4,b\n");
    fedmeme(0, "init t.csv --set data.csv.encoding=windows-1252 --set rounds=1");
    fedmeme(0, "sim t.json");
    fedmeme(0, "export 1 -o model");
    assert_contains(output_of(fedmeme(0, "predict model t.csv --keep id")), "id,label\nä,");

    write_text("t.csv", "größe,y\n1,a\n");
    assert_contains(output_of(fedmeme(0, "eval model t.csv")), " on 1 row.");
}

static void write_survey(const char *first, const char *second)
{
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "Q%0120d%s,Q%0120d%s,y\n", 0, first, 0, second);
    for (int row = 0; row < 40; row++)
        fm_buffer_print(&file, "%d,%d,%d\n", row, row % 3, row % 2);
    write_bytes("t.csv", fm_buffer_bytes(&file));
}

TEST(long_headers_that_differ_only_at_their_ends_are_told_apart)
{
    write_survey("before", "after");
    assert_contains(output_of(fedmeme(0, "data inspect t.csv")), "000~");
    fedmeme(0, "init t.csv --set rounds=1");
    fedmeme(0, "sim t.json");
    fedmeme(0, "export 1 -o model");
    fedmeme(0, "predict model t.csv");

    write_survey("before", "during");
    assert_usage_error("predict model t.csv", "there is no column \"Q000");
}

TEST(a_sites_node_is_shown_and_exported_by_its_name)
{
    write_prices();
    fedmeme(0, "sim e.json --set rounds=1");
    assert_contains(output_of(fedmeme(0, "runs show 1 --nodes --format csv")), "\n2,b,8,");
    assert_contains(errors_of(fedmeme(0, "export 1 --node b -o model")), "node 2's local model");
    assert_usage_error("export 1 --node c -o model", "--node: unknown node \"c\"");
}

TEST(the_privacy_spent_is_in_the_tables_of_rounds_and_of_runs)
{
    write_prices();
    fedmeme(0, "sim e.json --set rounds=2 --set privacy.clip=1 --set privacy.noise=1");
    const fm_phrase spent = fm_text_figure(query_number("SELECT epsilon FROM runs"));
    assert_contains(output_of(fedmeme(0, "runs compare --mean")), spent.text);
    assert_contains(output_of(fedmeme(0, "runs show 1 --format markdown")), spent.text);
}

TEST(a_node_refuses_an_unreadable_file_before_it_dials)
{
    static const char *const cases[][3] = {
        {"empty.csv", "", "--data: empty.csv is empty"},
        {"text.npz", "a,b\n", "--data: text.npz"},
        {"book.xlsx", "PK", "book.xlsx"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        write_text(cases[i][0], cases[i][1]);
        assert_usage_error(
            fm_phrase_of("node --connect ipc://hub --state s --data %s", cases[i][0]).text,
            cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(predict_matches_columns_by_name_and_warns_of_new_categories),
        sandboxed(a_file_without_a_header_is_taken_in_order_only_on_request),
        sandboxed(eval_scores_each_class),
        sandboxed(regression_answers_in_the_labels_own_units),
        sandboxed(a_linear_law_is_learnt_and_the_exported_model_scores_as_the_run_did),
        sandboxed(a_split_table_keeps_its_names_and_categories),
        sandboxed(predict_copies_the_columns_to_keep_as_text),
        sandboxed(an_unseen_category_cannot_turn_the_terminals_writing),
        sandboxed(a_model_remembers_which_mark_groups_thousands),
        sandboxed(a_column_that_no_training_row_has_filled_changes_no_answer),
        sandboxed(a_test_set_that_would_mislead_is_warned_of),
        sandboxed(a_run_is_not_resumed_once_its_classes_have_other_names),
        sandboxed(init_does_not_pass_over_a_site_column_for_one_empty_cell),
        sandboxed(
            trees_warn_of_categories_past_their_bins_and_take_no_weightless_site_for_diverged),
        sandboxed(a_model_reads_the_encoding_that_it_was_trained_on_and_utf8_too),
        sandboxed(long_headers_that_differ_only_at_their_ends_are_told_apart),
        sandboxed(a_sites_node_is_shown_and_exported_by_its_name),
        sandboxed(the_privacy_spent_is_in_the_tables_of_rounds_and_of_runs),
        sandboxed(a_node_refuses_an_unreadable_file_before_it_dials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
