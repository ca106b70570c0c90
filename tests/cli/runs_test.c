/* The commands that read, label and remove runs. SQL is spaced with tabs, to stay one argument. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* "1 3", of the runs that `runs list` chooses. */
static void assert_chosen(const char *choice, const char *wanted)
{
    FM_OWNED(json_t) *runs = json_of(fedmeme(0, "runs list --json %s", choice));
    FM_OWNED(fm_buffer) numbers = {0};
    for (size_t i = 0; i < json_array_size(runs); i++)
        fm_buffer_print(&numbers, "%s%zu", i > 0 ? " " : "",
                        fm_json_count(json_array_get(runs, i), "run"));
    assert_string_equal(fm_buffer_text(&numbers), wanted);
}

static const char *answer_to(const char *sql, const char *format)
{
    return output_of(fedmeme(0, "runs sql %s --format %s", sql, format));
}

TEST(runs_are_chosen_by_numbers_filters_and_tags)
{
    simulate("name=first rounds=1");
    simulate("name=second algorithm=fedavg lr.base=0.5 rounds=1");
    fedmeme(0, "sim small.json --set algorithm.alpha=0.25 --tag a --tag b --note mine");
    fedmeme(0, "runs annotate 1-2 --add-tag a --note theirs");
    fedmeme(0, "runs annotate --algorithm fedavg --remove-tag a --note=");
    assert_rows("SELECT note FROM runs", "theirs NULL mine");
    assert_contains(output_of(fedmeme(0, "runs show 3")), "a, b\n  note          mine\n");

    assert_chosen("3 1", "1 3");
    assert_chosen("2-9 --name s*d", "2");
    assert_chosen("--tag a", "1 3");
    assert_chosen("--tag a --tag b", "3");
    assert_chosen("--status failed", "");
    assert_chosen("--where algorithm=fml --where algorithm.alpha!=0.5", "3");
    assert_chosen("--where lr.base>=0.5", "2");

    assert_usage_error("runs list 4", "there is no run 4");
    assert_usage_error("runs list --where lr.bse=1", "did you mean \"base\"");
    assert_usage_error("runs list --where lr=0.5", "such as lr.base");
    assert_usage_error("runs list --format cvs", "did you mean \"csv\"");
    assert_usage_error("runs list --format csv --json", "only one of the two");
    assert_usage_error("runs annotate 1", "give --note");
    assert_usage_error("runs annotate --note x", "--all");
    assert_usage_error("runs annotate 1 --add-tag a,b", "without a comma");
    assert_usage_error("runs compare --tag none", "no run in runs.db matches");
}

static void assert_settings(const char *runs, const char *wanted)
{
    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare %s --json", runs));
    FM_OWNED(fm_buffer) text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++)
        fm_json_print(&text, json_object_get(json_array_get(rows, i), "settings"));
    for (char *quote = text.data; quote && (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(fm_buffer_text(&text), wanted);
}

TEST(a_condition_finds_paths_modes_and_keys_that_were_not_recorded)
{
    write_quarters("others", 96, 44);
    simulate("name=first rounds=1");
    simulate("name=second rounds=1 data.source=./others");
    simulate("name=third rounds=1");
    query("UPDATE runs SET config = json_remove(config, '$.train.stragglers') WHERE id = 1");

    assert_chosen("--where data.source=quarters", "1 3");
    assert_chosen("--where data.source!=./quarters", "2");
    assert_chosen("--where mode=simulated --where train.stragglers=0", "1 2 3");
    assert_chosen("--name f* --name third", "1 3");
}

TEST(compare_tells_trees_from_networks_by_name)
{
    simulate("rounds=1 model=mlp");
    write_text("trees.json", "{\"data\": {\"source\": \"./quarters\"}, \"model\": \"gbdt\"}");
    fedmeme(0, "sim trees.json --set rounds=1");
    fedmeme(0, "sim trees.json --set rounds=1 --set model.num_leaves=4");

    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare --json"));
    const json_t *settings = json_object_get(json_array_get(rows, 2), "settings");
    assert_string_equal(fm_json_string(settings, "model"), "gbdt");
    assert_int_equal(fm_json_count(settings, "model.num_leaves"), 4);
    assert_null(json_object_get(settings, "model.max_bin"));
    assert_null(json_object_get(settings, "codec"));
}

TEST(a_result_says_which_nodes_have_no_score)
{
    assert_contains(output_of(fedmeme(
                        0, "sim small.json --set rounds=1 --set nodes=5 --set nodes_per_round=2")),
                    "on the holdouts of 2 of the 5 nodes;");
    simulate("rounds=1 data.holdout=0");
    assert_contains(errors_of(fedmeme(0, "runs show 2 --nodes")), "No node has a score");
    assert_usage_error("eval 2 images", "`fedmeme export 2 -o FILE`");
    assert_usage_error("runs report -o figure.svg", "a report is an HTML page");
}

TEST(a_node_that_has_diverged_is_counted_wherever_its_score_is_missed)
{
    simulate("algorithm=local");
    assert_null(strstr(output_of(fedmeme(0, "runs compare")), "diverged"));

    simulate(
        "algorithm=local overrides=[{'nodes':[2],'train':{'lr_scale':1e6}}] lr.base=100 rounds=9");
    assert_contains(output_of(fedmeme(0, "runs show 2")), "on the holdouts of 3 of the 4 nodes;");
    assert_contains(output_of(fedmeme(0, "runs compare")), "diverged nodes");

    FM_OWNED(json_t) *lines = json_of(fedmeme(0, "runs compare --mean --json"));
    FM_OWNED(json_t) *nodes = json_of(fedmeme(0, "runs show 2 --nodes --json"));
    assert_int_equal(fm_json_count(json_array_get(lines, 1), "diverged_nodes"), 1);
    assert_int_equal(json_array_size(nodes), 4);
}

TEST(compare_shows_only_the_settings_that_differ)
{
    simulate("rounds=1");
    simulate("rounds=1 seed=2 name=other");
    simulate("rounds=1 algorithm=fedavg");
    simulate("rounds=1 algorithm.alpha=0.25 train.clip=2");
    simulate("rounds=1 local_model={'layers':['flatten',{'kind':'dense','out':3},'dense']}");
    simulate("rounds=1 local_model={'layers':['flatten',{'kind':'dense','out':5},'dense']}");

    assert_settings("1 2", "{}{}");
    assert_settings("1 3", "{'algorithm': 'fml'}{'algorithm': 'fedavg'}");
    assert_settings("1 3 4", "{'algorithm': 'fml', 'algorithm.alpha': 0.5, 'train.clip': null}"
                             "{'algorithm': 'fedavg', 'algorithm.alpha': null, 'train.clip': null}"
                             "{'algorithm': 'fml', 'algorithm.alpha': 0.25, 'train.clip': 2.0}");
    assert_settings("5 6", "{'local_model.layers.1.out': 3}{'local_model.layers.1.out': 5}");

    /* A seed that was run twice counts once. */
    simulate("rounds=1");
    assert_contains(output_of(fedmeme(0, "runs compare 1 2 7 --mean --format csv")),
                    "\n\"small, other\",\"2,7\",2,0,0,");

    simulate("rounds=1 seed=3 name=other");
    assert_contains(output_of(fedmeme(0, "runs compare 1 3 8 --mean")), "\nsmall, other  fml ");
}

/*
 * Three rounds of 2, 4 and 8 seconds and 30 bytes each. The global model scores 0.5, 0.854 and 0.7.
 * Node n of 11 has 100 n rows, and scores 0.2, 0.6 and n / 20; but node 11 misses the last round.
 */
static void make_up_scores(const char *column)
{
    query("UPDATE rounds SET seconds = 1 << round, bytes_up = 10, bytes_down = 20;"
          "DELETE FROM metrics; DELETE FROM curves;"
          "WITH RECURSIVE n(node) AS (SELECT 1 UNION SELECT node + 1 FROM n WHERE node < 11)"
          "INSERT INTO metrics (run_id, round, node, model, split, samples, %s)"
          "SELECT 1, round, node, 'local', 'holdout', 100 * node,"
          "       CASE round WHEN 1 THEN 0.2 WHEN 2 THEN 0.6 ELSE node / 20.0 END "
          "FROM n, rounds WHERE (node, round) <> (11, 3) UNION ALL "
          "SELECT 1, round, 0, 'global', 'test', 1000, "
          "       CASE round WHEN 1 THEN 0.5 WHEN 2 THEN 0.854 ELSE 0.7 END FROM rounds;"
          "INSERT INTO curves (run_id, round, global_%s) "
          "SELECT 1, round, %s FROM metrics WHERE node = 0; UPDATE metrics SET loss = rmse * rmse",
          column, column, column);
}

TEST(compare_shows_the_hash_of_a_file_that_has_changed_and_no_other)
{
    simulate("rounds=1 data.partition=iid");
    simulate("rounds=1 data.partition=rotated nodes=5");
    assert_null(strstr(output_of(fedmeme(0, "runs compare 1 2")), "_sha256"));

    for (int run = 1; run <= 2; run++) {
        fedmeme(0, "export %d -o first", run);
        fedmeme(0, "sim small.json --set rounds=1 --set init=first");
    }
    assert_null(strstr(output_of(fedmeme(0, "runs compare 1-3")), "_sha256"));
    assert_contains(output_of(fedmeme(0, "runs compare 3 4")), "init_sha256");

    write_quarters("quarters", 96, 44);
    simulate("rounds=1 data.partition=dirichlet");
    assert_contains(output_of(fedmeme(0, "runs compare 1 5")), "data_sha256");
}

TEST(compare_gives_last_best_worst_and_the_cost_of_a_target)
{
    simulate("");
    make_up_scores("accuracy");

    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare --target 85.4%% --json"));
    const json_t *row = json_array_get(rows, 0);
    assert_near(fm_json_real(row, "global_accuracy"), 0.7, 0);
    assert_near(fm_json_real(row, "best_global_accuracy"), 0.854, 0);
    assert_near(fm_json_real(row, "local_accuracy"), (5 * 385 + 660) / 6600.0, 1e-12);
    assert_near(fm_json_real(row, "best_local_accuracy"), 0.6, 1e-12);
    assert_near(fm_json_real(row, "worst_tenth_accuracy"), (0.05 + 0.1) / 2, 1e-12);
    assert_near(fm_json_real(row, "target_rounds"), 2, 0);
    assert_near(fm_json_real(row, "target_seconds"), 6, 0);
    assert_near(fm_json_real(row, "target_bytes"), 60, 0);

    assert_contains(output_of(fedmeme(0, "runs compare --target 0.9 --format csv")),
                    ",false,,,,,0,0\n");
    assert_contains(output_of(fedmeme(0, "runs compare --target local=0.1")), "  no\n");
    assert_usage_error("runs compare --target 85", "at most 1");
    assert_usage_error("runs compare --target meme=0.5", "expected a score");
}

TEST(traffic_between_parties_staleness_and_distance_are_shown_where_a_run_has_them)
{
    simulate("");
    make_up_scores("accuracy");
    static const char *const commands[] = {"show 1", "compare"};
    static const char *const titles[] = {"between", "staleness", "distance"};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        const char *output = output_of(fedmeme(0, "runs %s", commands[i]));
        for (size_t t = 0; t < FM_COUNT(titles); t++)
            assert_null(strstr(output, titles[t]));
    }

    query("UPDATE rounds SET bytes_peer = 100 * (round - 1), participants = round, "
          "staleness = 3 * round, distance = nullif(3 - round, 0) / 4.0");
    const char *shown = output_of(fedmeme(0, "runs show 1"));
    assert_contains(shown, "30 B up, 60 B down, 300 B between parties\n");
    assert_contains(shown, " 7 rounds, as the mean");
    assert_contains(shown, " 0.25 between the models");
    assert_contains(output_of(fedmeme(0, "runs show 1 --format csv")), ",10,20,0,,3.0,0.5\n");

    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare --target 85.4%% --json"));
    const json_t *row = json_array_get(rows, 0);
    assert_near(fm_json_real(row, "staleness"), (1 * 3 + 2 * 6 + 3 * 9) / 6.0, 0);
    assert_near(fm_json_real(row, "distance"), 0.25, 0);
    assert_near(fm_json_real(row, "bytes_peer"), 300, 0);
    assert_near(fm_json_real(row, "bytes"), 390, 0);
    assert_near(fm_json_real(row, "target_bytes"), 160, 0);
}

TEST(in_regression_less_is_better)
{
    simulate("data.task=regress lr.base=0.001");
    make_up_scores("rmse");

    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare --target 0.6 --json"));
    const json_t *row = json_array_get(rows, 0);
    assert_true(json_is_null(json_object_get(row, "global_accuracy")));
    assert_near(fm_json_real(row, "best_global_rmse"), 0.5, 0);
    assert_near(fm_json_real(row, "worst_tenth_rmse"), (0.6 + 0.5) / 2, 1e-12);
    assert_near(fm_json_real(row, "local_rmse"), sqrt((3025 / 400.0 + 11 * 0.36) / 66), 1e-12);
    assert_near(fm_json_real(row, "target_rounds"), 1, 0);
    assert_usage_error("runs compare --target 60%", "no percentage");
}

TEST(regression_shows_an_rmse_and_no_percentage)
{
    const program *p = fedmeme(0, "sweep small.json --set data.task=regress --set lr.base=0.001 "
                                  "--seeds 1-2");
    const fm_phrase rmse =
        fm_text_figure(query_number("SELECT global_rmse FROM runs WHERE id = 1"));
    assert_contains(errors_of(p), rmse.text);
    assert_contains(output_of(fedmeme(0, "runs compare --mean")), "\n1-2  ");

    static const char *const commands[] = {"list", "compare", "show 1", "show 1 --format markdown"};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        const char *shown = output_of(fedmeme(0, "runs %s", commands[i]));
        const char *results = strstr(shown, "global RMSE");
        require(results != NULL);
        assert_contains(results, rmse.text);
        assert_null(strchr(results, '%'));
    }
}

TEST(curves_pool_the_metrics_by_their_rows)
{
    simulate("data.partition=dirichlet");
    simulate("nodes=7 algorithm=fedavg data.task=regress lr.base=0.001");
    assert_rows(
        "SELECT count(*) FROM curves AS c WHERE run_id = 1 AND 1e-9 > ("
        "SELECT abs(c.local_accuracy - sum(accuracy * samples) / sum(samples)) FROM metrics "
        "WHERE (run_id, round, model, split) = (1, c.round, 'local', 'holdout'))",
        "3");
    assert_rows("SELECT abs(c.local_rmse - r.local_rmse) < 1e-9, c.global_rmse = r.global_rmse "
                "FROM curves AS c, runs AS r WHERE (run_id, id, round) = (2, 2, 3)",
                "1|1");
}

TEST(show_draws_a_curve_from_corner_to_corner)
{
    simulate("");
    query("UPDATE curves SET train_loss = iif(round = 1, 3, 1)");

    const char *shown = output_of(fedmeme(0, "runs show 1"));
    assert_contains(shown, "local accuracy         meme accuracy          global accuracy\n");
    assert_contains(shown, "training loss\n    3.000 ┤⠉⠒⠒⠤");
    assert_contains(shown, "⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀\n          └─");
    assert_contains(output_of(fedmeme(0, "runs show 1 --nodes --format csv")), "\n4,,6,");

    /* A flat one has no height to divide by. */
    query("UPDATE curves SET train_loss = 0");
    assert_contains(output_of(fedmeme(0, "runs show 1")), "│⠤⠤⠤⠤");
}

TEST(sql_answers_in_every_format)
{
    simulate("rounds=1");
    const char *sql = "SELECT\tname,1.0/3\tAS\tthird,-2\tAS\tn,NULL\tAS\tz\tFROM\truns";
    assert_string_equal(answer_to(sql, "table"), "name      third   n  z\n"
                                                 "small  0.333333  -2  -\n");
    assert_string_equal(answer_to(sql, "csv"), "name,third,n,z\nsmall,0.3333333333333333,-2,\n");
    assert_string_equal(answer_to(sql, "json"), "[{\"name\": \"small\", \"third\": "
                                                "0.3333333333333333, \"n\": -2, \"z\": null}]\n");
    assert_string_equal(answer_to(sql, "markdown"), "| name  |    third |   n |   z |\n"
                                                    "| ----- | -------: | --: | --: |\n"
                                                    "| small | 0.333333 |  -2 |   - |\n");

    assert_string_equal(answer_to("SELECT\t1\tWHERE\t0", "json"), "[]\n");
    assert_contains(answer_to("SELECT\tkey\tFROM\truns,json_each(config)", "csv"), "\nseed\n");
    assert_contains(answer_to("PRAGMA\ttable_info(tags)", "csv"), "run_id");
    assert_usage_error("runs sql SELECT\tnope", "no such column: nope");
    assert_usage_error("runs sql SELECT\t1\ta,2\ta --json", "two columns are called");
}

TEST(sql_changes_nothing_and_opens_no_other_file)
{
    static const char *const statements[] = {
        "DELETE\tFROM\truns",
        "WITH\tt\tAS(SELECT\t1)UPDATE\truns\tSET\tseed=9\tRETURNING\tid",
        "DROP\tTABLE\ttags",
        "CREATE\tTEMP\tTABLE\tt(x)",
        "ATTACH\tchar(120)\tAS\tother",
        "VACUUM",
        "VACUUM\tINTO\tchar(120)",
        "PRAGMA\tuser_version=7",
        "PRAGMA\tjournal_mode=DELETE",
        "PRAGMA\tincremental_vacuum",
        "BEGIN\tEXCLUSIVE",
        "SELECT\tload_extension(char(120))",
    };
    simulate("rounds=1");
    FM_OWNED(fm_buffer) before = {0};
    assert_ok(fm_file_read(&before, "runs.db", 1 << 24, &check_error));

    for (size_t i = 0; i < FM_COUNT(statements); i++)
        assert_usage_error(fm_phrase_of("runs sql %s", statements[i]).text, "more than read");
    assert_usage_error("runs sql SELECT\t1;DELETE\tFROM\truns", "one at a time");
    assert_file_holds("runs.db", fm_buffer_bytes(&before));
    assert_false(fm_file_exists("x"));
}

TEST(an_endless_query_stops_on_ctrl_c)
{
    simulate("rounds=1");
    FM_OWNED(program) p = {.output_path = "rows.csv"};
    program_start(&p,
                  "runs sql --format csv WITH\tt(n)AS(SELECT\t1\tUNION\tALL\tSELECT\tn+1\tFROM\tt)"
                  "SELECT\tn\tFROM\tt\tWHERE\tn<9999");

    /* Its first rows show that it is under way. */
    struct stat rows;
    while (!program_has_ended(&p) && (stat("rows.csv", &rows) != 0 || rows.st_size == 0))
        usleep(1000);
    program_signal(&p, SIGINT);
    program_finish(&p, 130);
}

TEST(text_stays_text_in_every_format)
{
    /* A formula, an escape sequence, C1's CSI, a turn of direction, markup, and a new line. */
    simulate("rounds=1 name='=1+1\\u001b[2J\\u009b\\u202e|<b>*\\u0027);--\\n\\u0022'");
    simulate("rounds=1");
    fedmeme(0, "runs annotate 1 --note \033]0;x\a --add-tag @\033c");

    static const char *const commands[] = {"list", "compare", "sql SELECT\tname\tFROM\truns"};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        assert_contains(output_of(fedmeme(0, "runs %s", commands[i])), "=1+1?[2J??|<b>*');--?\"");
        assert_contains(output_of(fedmeme(0, "runs %s --format markdown", commands[i])),
                        "=1+1?\\[2J??\\|&lt;b&gt;\\*');--<br>\"");
        assert_contains(output_of(fedmeme(0, "runs %s --format csv", commands[i])),
                        "\"'=1+1\033[2J");
        assert_contains(output_of(fedmeme(0, "runs %s --json", commands[i])),
                        "=1+1\\u001b[2J\\u009b\\u202e|<b>*');--\\n\\\"");
    }
    assert_contains(output_of(fedmeme(0, "runs list --format csv")), ",'@\033c,");
    assert_null(strchr(output_of(fedmeme(0, "runs list")), '\033'));
    assert_null(strchr(output_of(fedmeme(0, "runs show 1")), '\033'));
    assert_null(strchr(errors_of(fedmeme(0, "sweep small.json --vary name=\033c")), '\033'));
    assert_null(strchr(errors_of(fedmeme(2, "runs sql SELECT\t[\033c]")), '\033'));

    /* A wide character takes two columns, and a zero byte does not cut a text off. */
    assert_string_equal(answer_to("SELECT\tchar(28450)\tabc,char(97,0,98)\td", "table"),
                        "abc  d\n漢   a\xef\xbf\xbd"
                        "b\n");
}

static size_t database_bytes(void)
{
    struct stat found;
    require(stat("runs.db", &found) == 0);
    return (size_t)found.st_size;
}

TEST(rm_leaves_nothing_of_a_run_and_all_of_the_others)
{
    simulate("");
    simulate("model=mlp rounds=1");
    simulate("");
    fedmeme(0, "runs annotate --all --add-tag kept");
    const size_t before = database_bytes();

    assert_usage_error("runs rm", "--all");
    assert_usage_error("runs rm 2 4", "there is no run 4");
    assert_contains(output_of(fedmeme(0, "runs rm --where model=mlp --dry-run")), "\n  2  small");
    assert_chosen("", "1 2 3");

    assert_contains(errors_of(fedmeme(0, "runs rm --where model=mlp")), "Removed run 2.");
    assert_rows("PRAGMA foreign_key_check", "");
    assert_rows("SELECT run_id FROM tags", "1 3");
    assert_same_runs(1, 3);
    assert_true(database_bytes() < before / 2);

    fedmeme(0, "runs rm --all");
    simulate("");
    assert_chosen("", "4");
}

TEST(rm_refuses_an_exception_that_spares_nothing)
{
    simulate("rounds=1");
    simulate("rounds=1 algorithm=fedavg");
    assert_usage_error("runs rm --where algorithm!=fedavgg", "algorithm!=fedavgg spares nothing");
    assert_usage_error("runs rm --where name!=", "spares nothing");
    fedmeme(0, "runs rm --where algorithm!=fedavg");
    assert_chosen("", "2");
}

TEST(live_runs_can_be_queried_and_annotated_and_not_removed)
{
    simulate("");
    FM_OWNED(program) first = {0};
    FM_OWNED(program) second = {0};
    program_start(&first, "sim small.json --threads 1 --set rounds=1000000");
    program_await(&first, " 2/1000000");
    program_start(&second, "sim small.json --threads 1 --set rounds=1000000");
    program_await(&second, " 2/1000000");

    FM_OWNED(json_t) *running = json_of(fedmeme(0, "runs list --status running --json"));
    assert_int_equal(json_array_size(running), 2);
    assert_true(fm_json_real(json_array_get(running, 1), "global_accuracy") > 0);
    assert_contains(output_of(fedmeme(0, "runs compare")), "running");
    assert_contains(output_of(fedmeme(0, "runs show 3")), "global accuracy");
    assert_string_equal(answer_to("SELECT\trun_id\tFROM\trounds\tWHERE\tround=2", "csv"),
                        "run_id\n1\n2\n3\n");
    fedmeme(0, "runs annotate 2 --note live");

    assert_usage_error("runs rm 1-2", "run 2 is running");
    assert_chosen("", "1 2 3");
    fedmeme(0, "runs rm 1");

    program_signal(&first, SIGKILL);
    program_finish(&first, -SIGKILL);
    fedmeme(0, "runs rm 2");
    program_signal(&second, SIGINT);
    program_finish(&second, 130);
    assert_rows("SELECT id, status FROM runs", "3|interrupted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(runs_are_chosen_by_numbers_filters_and_tags),
        rigged(a_condition_finds_paths_modes_and_keys_that_were_not_recorded),
        rigged(compare_tells_trees_from_networks_by_name),
        rigged(a_result_says_which_nodes_have_no_score),
        rigged(a_node_that_has_diverged_is_counted_wherever_its_score_is_missed),
        rigged(compare_shows_only_the_settings_that_differ),
        rigged(compare_shows_the_hash_of_a_file_that_has_changed_and_no_other),
        rigged(compare_gives_last_best_worst_and_the_cost_of_a_target),
        rigged(traffic_between_parties_staleness_and_distance_are_shown_where_a_run_has_them),
        rigged(in_regression_less_is_better),
        rigged(regression_shows_an_rmse_and_no_percentage),
        rigged(curves_pool_the_metrics_by_their_rows),
        rigged(show_draws_a_curve_from_corner_to_corner),
        rigged(sql_answers_in_every_format),
        rigged(sql_changes_nothing_and_opens_no_other_file),
        rigged(an_endless_query_stops_on_ctrl_c),
        rigged(text_stays_text_in_every_format),
        rigged(rm_leaves_nothing_of_a_run_and_all_of_the_others),
        rigged(rm_refuses_an_exception_that_spares_nothing),
        rigged(live_runs_can_be_queried_and_annotated_and_not_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
