/* `data inspect`, `init` and `check`. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

#include <string.h>
#include <sys/stat.h>

/* In the `cells` of row n, $1 to $5 stand for n, n % 2, n % 3, a scrambled n, and 1 + n % 28. */
static void write_rows(const char *path, const char *header, const char *cells, size_t rows)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "%s\n", header);
    for (size_t n = 0; n < rows; n++) {
        const size_t values[] = {n, n % 2, n % 3, n * 37 % 1009, 1 + n % 28};
        for (const char *at = cells; *at; at++)
            if (*at == '$')
                fm_buffer_print(&text, "%zu", values[*++at - '1']);
            else
                fm_buffer_append(&text, at, 1);
        fm_buffer_print(&text, "\n");
    }
    write_text(path, fm_buffer_text(&text));
}

/* At a dotted path, with single quotes for double ones. "" if there is nothing. */
static fm_phrase member(const json_t *value, const char *path)
{
    while (*path) {
        const size_t length = strcspn(path, ".");
        value = json_is_array(value) ? json_array_get(value, (size_t)(*path - '0'))
                                     : json_object_getn(value, path, length);
        path += length + (path[length] == '.');
    }

    FM_OWNED(fm_buffer) text = {0};
    if (value)
        fm_json_print(&text, value);
    fm_phrase phrase = fm_phrase_of("%s", fm_buffer_text(&text));
    for (char *quote; (quote = strchr(phrase.text, '"')) != NULL;)
        *quote = '\'';
    return phrase;
}

#define assert_member(value, path, wanted) assert_string_equal(member(value, path).text, wanted)

static json_t *load(const char *path)
{
    json_t *value;
    assert_ok(fm_json_load(&value, path, &check_error));
    return value;
}

TEST(init_guesses_what_the_columns_are_for)
{
    static const char *const cases[][4] = {
        {"a,Outcome,b", "$4,$2,$3", "label", "'Outcome'"},
        {"x,y,kind", "$4,$3,k$2", "label", "'kind'"},
        {"a,kind,site,UserID", "$4,k$2,s$3,u$4", "label", "'kind'"},
        {"a,b", "$4,$3", "task", "'classify'"},
        {"a,b", "$3,$4", "task", "'regress'"},
        {"a;b", "$4;$2,5", "task", "'regress'"},
        {"a,class", "$4,$5", "task", "'classify'"},
        {"n,lipid,PatientID,b", "$1,$4,$4,$2", "ignore", "['n', 'PatientID']"},
        {"Kunden-Nr,room no,b", "$4,$5,$2", "ignore", "['Kunden-Nr']"},
        {"who,day,a,b", "p$4,2024-02-$5,$4,$2", "ignore", "['who', 'day']"},
        {"note,none,a,b", "\"one\ntwo\",,$4,$2", "ignore", "['note', 'none']"},
        {"drug_id,a,b", "$3,$4,$2", "categorical", "['drug_id']"},
        {"user,Hospital Name,a,b", "$5,h$3,$4,$2", "partition.name", "'Hospital Name'"},
        {"tumour_site,user_age,b", "s$3,$5,$2", "partition", "'iid'"},
        {"site,a,b", "one,$4,$2", "partition", "'iid'"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        write_rows("t.csv", cases[i][0], cases[i][1], 150);
        fedmeme(0, "init t.csv --force");
        FM_OWNED(json_t) *file = load("t.json");
        assert_member(json_object_get(file, "data"), cases[i][2], cases[i][3]);
    }
}

TEST(flags_overrule_the_guesses_and_paths_start_at_the_file)
{
    write_rows("t.csv", "id,site,ward,a,b,label", "$1,s$3,w$2,$4,$5,$2", 100);
    require(mkdir("sub", 0777) == 0);
    fedmeme(0, "init t.csv -o sub/e.json --label b --task classify --site ward --ignore a "
               "--set rounds=3");

    FM_OWNED(json_t) *file = load("sub/e.json");
    assert_member(file, "data.source", "'../t.csv'");
    assert_member(file, "data.label", "'b'");
    assert_member(file, "data.task", "'classify'");
    assert_member(file, "data.ignore", "['a', 'id']");
    assert_member(file, "data.partition.name", "'ward'");
    assert_member(file, "rounds", "3");
    assert_true(fm_file_exists("sub/fedmeme.schema.json"));
    fedmeme(0, "check sub/e.json");

    fedmeme(0, "init t.csv --set data.ignore=[] --set data.partition=iid");
    FM_OWNED(json_t) *plain = load("t.json");
    assert_member(plain, "data.ignore", "[]");
    assert_member(plain, "data.partition", "'iid'");
}

TEST(init_replaces_no_file_unasked_and_writes_none_that_cannot_run)
{
    write_rows("t.csv", "a,b", "$4,$2", 50);
    write_text("t.json", "1");
    write_text("fedmeme.schema.json", "2");
    assert_usage_error("init t.csv", "t.json exists");
    assert_usage_error("init t.csv -o t.csv --force", "the data itself");
    assert_usage_error("init t.csv -o e.json --label c", "no column \"c\"");
    assert_usage_error("init t.csv -o e.json --set model=cnn", "conv needs an image");
    assert_usage_error("init nodes -o e.json", "no rows to look at");
    assert_usage_error("init t.csv -o . --force", "no plain file");

    write_text("same.svm", "1 1:2\n1 1:3\n1 1:4\n");
    write_text("real.svm", "1.5 1:2\n2 1:3\n1 1:4\n");
    assert_usage_error("init same.svm -o e.json", "nothing to learn");
    assert_usage_error("init real.svm -o e.json --label a", "leave out --label");
    assert_contains(output_of(fedmeme(0, "data inspect real.svm")), "regress: ");
    assert_false(fm_file_exists("e.json"));

    assert_contains(output_of(fedmeme(0, "init t.csv -o e.json")), "is kept");
    FM_OWNED(json_t) *experiment = load("t.json");
    FM_OWNED(json_t) *schema = load("fedmeme.schema.json");
    assert_member(experiment, "", "1");
    assert_member(schema, "", "2");
}

static double result_of(const char *data, const char *key)
{
    fedmeme(0, "init %s -o e.json --force", data);
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "sim e.json --json"));
    return fm_json_real(result, key);
}

TEST(what_init_writes_learns)
{
    write_rows("kinds.csv", "a;colour;kind", "$4,5;c$3;k$3", 120);
    write_quarters("quarters", 120, 40);
    assert_true(result_of("kinds.csv", "global_accuracy") > 0.95);
    assert_true(result_of("quarters", "global_accuracy") > 0.7);

    /* The label is 10000 * b + a + 0.5, whose standard deviation is over 8000. */
    write_rows("sum.csv", "a,b,c", "$2,$3,$3000$2.5", 120);
    assert_true(result_of("sum.csv", "global_rmse") < 800);
}

TEST(a_folder_of_files_gives_a_node_for_each)
{
    require(mkdir("sites", 0777) == 0);
    write_rows("sites/north.csv", "id,a,b", "$1,$4,$2", 30);
    write_rows("sites/south.csv", "id,a,b", "$1,$4,$2", 40);
    write_rows("sites/test.csv", "id,a,b", "$1,$4,$2", 10);

    FM_OWNED(json_t) *report = json_of(fedmeme(0, "data inspect sites --json"));
    assert_member(report, "test_rows", "10");
    assert_member(report, "nodes.listed.1",
                  "{'node': 2, 'site': 'south', 'rows': 40, 'counts': [20, 20]}");

    FM_OWNED(json_t) *other =
        json_of(fedmeme(0, "data inspect sites --json --set data.partition.test=south"));
    assert_member(other, "test_rows", "40");
}

static void copy_picture(const char *name, const char *path)
{
    FM_OWNED(fm_buffer) source = {0};
    FM_OWNED(fm_buffer) picture = {0};
    fm_buffer_print(&source, "%s/tests/fixtures/pictures/%s", FM_TEST_SOURCE, name);
    assert_ok(fm_file_read(&picture, fm_buffer_text(&source), 1 << 20, &check_error));
    write_bytes(path, fm_buffer_bytes(&picture));
}

TEST(pictures_are_resized_only_if_their_sizes_differ)
{
    require(mkdir("p", 0777) == 0 && mkdir("p/a", 0777) == 0 && mkdir("p/b", 0777) == 0);
    copy_picture("noise.png", "p/a/1.png");
    copy_picture("noise.png", "p/b/1.png");
    assert_null(strstr(output_of(fedmeme(0, "data inspect p")), "resized"));

    copy_picture("noise-smaller.png", "p/b/2.png");
    FM_OWNED(json_t) *report = json_of(fedmeme(0, "data inspect p --json"));
    assert_member(report, "format", "'pictures'");
    assert_member(report, "shape", "'3x64x64'");
}

TEST(inspect_counts_what_was_read)
{
    write_text("t.csv", "site;size;colour;kind\n"
                        "a;1,5;red;x\na;;red;x\na;4;blue;x\nb;-1;NA;y\nb;2;red;y\nb;3,5;red;x\n");
    FM_OWNED(json_t) *report =
        json_of(fedmeme(0, "data inspect t.csv --site site --set data.test_share=0 --json"));

    assert_member(report, "format", "'CSV'");
    assert_member(report, "columns.0",
                  "{'name': 'size', 'kind': 'number', 'missing': 1, 'min': -1.0, 'mean': 2.0, "
                  "'max': 4.0}");
    assert_member(report, "columns.1",
                  "{'name': 'colour', 'kind': 'category', 'missing': 1, 'categories': 2, "
                  "'commonest': 'red'}");
    assert_member(report, "classes.0.train", "4");
    assert_member(report, "nodes.listed.0.counts", "[3, 0]");
    assert_member(report, "nodes.listed.1.counts", "[1, 2]");

    /* An even mix is 2 to 1, so one row in each node's three is out of place. */
    assert_near(fm_json_real(json_object_get(report, "nodes"), "skew"), 1.0 / 3, 1e-9);
}

TEST(the_map_of_a_regression_shows_ranges_of_the_label)
{
    write_rows("t.csv", "a,target", "$2,$1", 60);
    const char *map = output_of(fedmeme(0, "data inspect t.csv --set data.test_share=0 "
                                           "--set data.partition=sequential"));
    assert_contains(map, "node  rows  to 9   to 19  to 29  to 39  to 49  to 59\n"
                         "   1    30  ██ 10  ██ 10  ██ 10      0      0      0\n"
                         "   2    30      0      0      0  ██ 10  ██ 10  ██ 10\n");
}

TEST(the_map_stays_small_with_many_nodes_and_classes)
{
    write_rows("t.csv", "a,label", "$2,$4", 3027);
    const char *map = output_of(fedmeme(0, "data inspect t.csv --set nodes=1009 "
                                           "--set data.test_share=0 --set data.partition=classes "
                                           "--set data.partition.per_node=1"));
    assert_contains(map, fm_phrase_of("\n   1     3 |█%77s|\n", "").text);
    assert_contains(map, fm_phrase_of("\n1009     3 |%77s█|\n", "").text);
    assert_contains(map, "a cell holds 13 classes");
    assert_contains(map, "These are 30 of the nodes");

    assert_contains(output_of(fedmeme(0, "data inspect t.csv --set nodes=1e9 --set "
                                         "data.partition=sample --set data.partition.rows=1")),
                    "of 100,000 of them");
}

TEST(a_name_cannot_drive_the_terminal)
{
    write_rows("\033[2J.csv", "a,b", "$4,$2", 30);
    assert_null(strchr(output_of(fedmeme(0, "data inspect \033[2J.csv")), '\033'));
    assert_null(strchr(output_of(fedmeme(0, "init \033[2J.csv")), '\033'));
    assert_null(strchr(output_of(fedmeme(0, "check \033[2J.json")), '\033'));
}

TEST(check_gives_sizes_and_refuses_what_sim_would)
{
    write_quarters("quarters", 40, 8);
    write_text("e.json", "{\"data\": {\"source\": \"quarters\"}, \"model\": \"linear\"}");
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "check e.json --json"));
    assert_member(result, "models.0.parameters", "260"); /* (64 + 1) * 4 */
    assert_member(result, "experiment.train.batch", "32");

    /* Ten nodes, each with weights and their momentum at the least. */
    assert_true(fm_json_count(result, "state_bytes") >= sizeof(float) * 10 * 2 * 260);
    assert_true(fm_json_count(result, "memory_bytes") > fm_json_count(result, "state_bytes"));

    assert_contains(output_of(fedmeme(0, "check e.json --set lr.decay=cosine "
                                         "--set lr.decay.rounds=2")),
                    "will learn nothing");
    assert_contains(output_of(fedmeme(0, "check e.json --set data.source=nodes")), "is valid, as");
    assert_usage_error("check e.json --set model=lenet5", "model (lenet5");
    assert_usage_error("check e.json --set data.partition=classes --set nodes=1", "cannot cover");
    assert_usage_error("check e.json --set roundz=1", "did you mean \"rounds\"");
    assert_false(fm_file_exists("runs.db"));
}

TEST(a_site_is_held_out_whether_its_column_is_guessed_or_named)
{
    write_rows("guessed.csv", "site,a,b", "s$3,$4,$2", 60);
    assert_contains(output_of(fedmeme(0, "init guessed.csv --set data.partition.test=s1")),
                    "40 training rows on 2 nodes");

    write_rows("t.csv", "town,a,b", "s$3,$4,$2", 60);
    assert_usage_error("init t.csv --set data.partition.test=s1", "name it with --site");
    fedmeme(0, "init t.csv --site town --set data.partition.test=s1");
    FM_OWNED(json_t) *file = load("t.json");
    assert_member(file, "data.partition", "{'kind': 'column', 'name': 'town', 'test': 's1'}");
}

TEST(a_site_alone_trains_as_on_its_own_file_and_is_tested_as_all_are)
{
    write_rows("t.csv", "site,a,b", "s$3,$4,$2", 150);
    fedmeme(0, "init t.csv --set data.partition.only=s1 --set rounds=1");
    fedmeme(0, "sweep t.json --vary data.partition.only=s0,['s0','s1'],null");
    assert_rows("SELECT count(*), min(samples), max(samples) FROM metrics WHERE split = 'test'",
                "3|30|30");
    assert_rows("SELECT max(node) FROM metrics GROUP BY run_id ORDER BY run_id DESC LIMIT 1", "3");
    assert_usage_error("check t.json --set data.partition.only=[]", "a list of one or more");
    assert_usage_error("check t.json --set data.source=nodes", "those that join");

    /* The other site's values and categories must leave no trace in how the rows are encoded. */
    write_text("own.csv", "site,a,tint,b\nx,1,red,0\nx,2,blue,1\nx,6,red,1\n");
    write_text("both.csv", "site,a,tint,b\nw,90,pink,1\nx,1,red,0\nx,2,blue,1\nx,6,red,1\n");
    fedmeme(0, "sim t.json --set data.source=own.csv --set data.test=own.csv "
               "--set data.partition.only=null");
    fedmeme(0, "sim t.json --set data.source=both.csv --set data.test=own.csv "
               "--set data.partition.only=x");
    assert_rows("SELECT count(*), count(DISTINCT model_sha256) FROM runs WHERE id > 3", "2|1");
}

TEST(init_goes_by_auc_where_one_of_two_classes_is_rare)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "a,label\n");
    for (size_t n = 0; n < 200; n++)
        fm_buffer_print(&text, "%zu,%s\n", n * 37 % 101, n % 20 == 0 ? "ill" : "well");
    write_text("rare.csv", text.data);
    write_text("well.csv", "a,label\n1,well\n");
    write_rows("even.csv", "a,label", "$4,$2", 200);

    assert_contains(output_of(fedmeme(0, "init rare.csv --set data.test=rare.csv")),
                    "auc: only 5% of the rows are ill");
    static const char *const cases[][2] = {
        {"rare.csv --set data.test=rare.csv", "'auc'"},
        {"rare.csv --set data.test=well.csv", "'loss'"},
        {"rare.csv --set eval.metric=accuracy", "'accuracy'"},
        {"even.csv", ""},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        fedmeme(0, "init %s -o e.json --force", cases[i][0]);
        FM_OWNED(json_t) *file = load("e.json");
        assert_member(file, "eval.metric", cases[i][1]);
        fedmeme(0, "check e.json");
    }
}

TEST(init_gives_few_rows_small_trees_unless_they_have_settings)
{
    write_rows("few.csv", "a,b", "$4,$2", 100);
    write_rows("many.csv", "a,b", "$4,$2", 6250);
    static const char *const cases[][2] = {
        {"few.csv --set model=gbdt", "{'kind': 'gbdt', 'num_leaves': 8}"},
        {"few.csv --set algorithm=boost", "{'kind': 'gbdt', 'num_leaves': 8}"},
        {"few.csv --set model=gbdt --set model.max_leaves=5", "{'kind': 'gbdt', 'max_leaves': 5}"},
        {"many.csv --set model=gbdt", "'gbdt'"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        fedmeme(0, "init %s -o e.json --force", cases[i][0]);
        FM_OWNED(json_t) *file = load("e.json");
        assert_member(file, "model", cases[i][1]);
    }
}

TEST(a_likely_misunderstanding_is_answered_with_the_flag_to_give)
{
    write_rows("t.csv", "a,b,days", "$4,$5,$3", 60);
    assert_contains(output_of(fedmeme(0, "init t.csv")), "--task regress");
    assert_usage_error("init t.csv --force --ignore a,b", "repeat the flag");
}

TEST(eval_applies_a_limit_and_refuses_what_it_cannot_apply)
{
    write_rows("t.csv", "a,b", "$4,$2", 60);
    fedmeme(0, "init t.csv --set rounds=1");
    fedmeme(0, "sim t.json");
    fedmeme(0, "export 1 -o model");
    assert_contains(output_of(fedmeme(0, "eval model t.csv --set data.limit=9")), "on 9 rows");
    assert_contains(output_of(fedmeme(0, "eval model t.csv --set data.test_limit=7")), "on 7 rows");
    assert_usage_error("eval model t.csv --set data.test_share=0.5", "has no effect");
}

TEST(large_numbers_are_shown_in_full)
{
    write_rows("t.csv", "a,b", "25000$3,$2", 30);
    assert_contains(output_of(fedmeme(0, "data inspect t.csv")), "250000  250001  250002");
}

TEST(a_file_of_the_wrong_kind_is_called_so)
{
    write_text("book.XLSX", "PK\3\4");
    assert_usage_error("init book.XLSX", ".xlsx files cannot be read as data; save a table as CSV");
    write_text("table", "a,b\n1,2\n");
    assert_usage_error("init table", "end a table's name in .csv");
    write_text("t.csv", "a,b\n1,2\n");
    assert_usage_error("check t.csv", "`fedmeme init` writes one");
}

TEST(notes_and_what_fedmeme_writes_among_the_sites_files_are_no_sites)
{
    write_text("README.md", "Two wards.");
    write_rows("north.csv", "id,a,b", "$1,$4,$2", 30);
    write_rows("south.csv", "id,a,b", "$1,$4,$2", 40);
    fedmeme(0, "init . --set rounds=1");
    fedmeme(0, "sim experiment.json");
    fedmeme(0, "runs report");
    fedmeme(0, "export 1 -o global.safetensors");
    assert_contains(errors_of(fedmeme(0, "sim experiment.json")), "2, dealt by files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(init_guesses_what_the_columns_are_for),
        sandboxed(flags_overrule_the_guesses_and_paths_start_at_the_file),
        sandboxed(init_replaces_no_file_unasked_and_writes_none_that_cannot_run),
        sandboxed(what_init_writes_learns),
        sandboxed(a_folder_of_files_gives_a_node_for_each),
        sandboxed(pictures_are_resized_only_if_their_sizes_differ),
        sandboxed(inspect_counts_what_was_read),
        sandboxed(the_map_of_a_regression_shows_ranges_of_the_label),
        sandboxed(the_map_stays_small_with_many_nodes_and_classes),
        sandboxed(a_name_cannot_drive_the_terminal),
        sandboxed(check_gives_sizes_and_refuses_what_sim_would),
        sandboxed(a_site_is_held_out_whether_its_column_is_guessed_or_named),
        sandboxed(a_site_alone_trains_as_on_its_own_file_and_is_tested_as_all_are),
        sandboxed(init_goes_by_auc_where_one_of_two_classes_is_rare),
        sandboxed(init_gives_few_rows_small_trees_unless_they_have_settings),
        sandboxed(a_likely_misunderstanding_is_answered_with_the_flag_to_give),
        sandboxed(eval_applies_a_limit_and_refuses_what_it_cannot_apply),
        sandboxed(large_numbers_are_shown_in_full),
        sandboxed(a_file_of_the_wrong_kind_is_called_so),
        sandboxed(notes_and_what_fedmeme_writes_among_the_sites_files_are_no_sites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
