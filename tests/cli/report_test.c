/* The numbers in the page of `runs report`, and its server. tests/browser looks at the page. */
#include "base/file.h"
#include "sim/sim.h"
#include "tests/protocol/line.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A new reference to the runs in the page, whose data ends where a browser would end it. */
static json_t *runs_of(const char *page)
{
    static const char opening[] = "<script id=\"data\" type=\"application/json\">";
    const char *start = strstr(page, opening);
    require(start != NULL);
    start += strlen(opening);

    FM_OWNED(json_t) *data = json_loadb(start, strcspn(start, "<"), 0, NULL);
    require(data != NULL);
    return json_incref(json_object_get(data, "runs"));
}

static json_t *report_on(const char *choice)
{
    return runs_of(output_of(fedmeme(0, "runs report -o - %s", choice)));
}

/* Of the first run. */
static const json_t *column_of(const json_t *runs, const char *table, const char *name)
{
    return json_object_get(json_object_get(json_array_get(runs, 0), table), name);
}

static void assert_column(const json_t *runs, const char *table, const char *name,
                          const char *wanted)
{
    FM_OWNED(json_t) *parsed = json_loads(wanted, JSON_DECODE_ANY, NULL);
    const json_t *column = column_of(runs, table, name);
    if (!json_equal(column, parsed))
        fail_msg("%s.%s is %s, and not %s", table, name, json_dumps(column, JSON_ENCODE_ANY),
                 wanted);
}

static double last_of(const json_t *column)
{
    return json_number_value(json_array_get(column, json_array_size(column) - 1));
}

TEST(scores_are_pooled_by_rows_and_nodes_without_one_are_left_out)
{
    simulate("");
    query("DELETE FROM metrics");
    query("INSERT INTO metrics (run_id, round, node, model, split, accuracy, rmse, samples) VALUES "
          "(1, 2, 1, 'local', 'holdout', 0.9, 1, 30), (1, 2, 2, 'local', 'holdout', 0.5, 7, 10), "
          "(1, 2, 3, 'local', 'holdout', NULL, NULL, 60), "
          "(1, 2, 1, 'meme', 'holdout', 0.25, 2, 30), (1, 3, 0, 'global', 'test', 0.75, 3, 40), "
          "(1, 3, 1, 'local', 'holdout', 0.1, 9, 30)");

    FM_OWNED(json_t) *runs = report_on("");
    assert_column(runs, "rounds", "round", "[1, 2, 3]");
    assert_column(runs, "rounds", "own_holdout_accuracy", "[null, 0.8, 0.1]");
    assert_column(runs, "rounds", "own_holdout_rmse", "[null, 3.60555, 9.0]"); /* root of 13 */
    assert_column(runs, "rounds", "meme_holdout_accuracy", "[null, 0.25]");
    assert_column(runs, "rounds", "global_accuracy", "[null, null, 0.75]");
    assert_column(runs, "spread", "accuracy", "[0.1, 0.5]");
}

TEST(the_partition_is_recorded_once)
{
    simulate("data.partition=sequential data.limit=10 nodes=2");
    fedmeme(0, "sim --resume 1 --set rounds=4");

    /* Row n is of class n % 4. */
    assert_rows("SELECT node, class, samples FROM shares",
                "1|1|2 1|2|1 1|3|1 1|4|1 2|1|1 2|2|2 2|3|1 2|4|1");
}

TEST(a_report_does_not_grow_with_rounds_or_nodes)
{
    simulate("");
    query("DELETE FROM metrics");
    query("DELETE FROM rounds");
    query("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5001) "
          "INSERT INTO rounds (run_id, round, lr, participants, seconds, bytes_up, bytes_down) "
          "SELECT 1, i, 0.1, 1, 2, 3, 4 FROM n");
    query("INSERT INTO metrics (run_id, round, node, model, split, accuracy, samples) "
          "SELECT 1, round, round, 'local', 'holdout', round / 1e4, 1 FROM rounds");

    FM_OWNED(json_t) *runs = report_on("");
    assert_in_range(json_array_size(column_of(runs, "rounds", "round")), 128, 258);
    assert_near(last_of(column_of(runs, "rounds", "round")), 5001, 0);
    assert_near(last_of(column_of(runs, "rounds", "bytes_up")), 3 * 5001, 0);

    /* The best hundredth are the nodes 4,952 to 5,001. */
    assert_int_equal(json_array_size(column_of(runs, "spread", "accuracy")), 100);
    assert_near(last_of(column_of(runs, "spread", "accuracy")), 0.49765, 1e-9);
}

TEST(no_text_ends_the_data_or_is_taken_for_a_blank)
{
    simulate("name=</script><!--{{script}}");
    FM_OWNED(json_t) *runs = report_on("");
    assert_column(runs, "facts", "name", "\"</script><!--{{script}}\"");

    query("UPDATE runs SET note = CAST(x'61ff62' AS TEXT)");
    FM_OWNED(json_t) *again = report_on("");
    assert_string_equal(json_string_value(column_of(again, "facts", "note")), "a?b");
}

TEST(only_the_chosen_runs_are_in_it)
{
    simulate("");
    simulate("algorithm=local");
    FM_OWNED(json_t) *runs = report_on("--algorithm local");
    assert_int_equal(json_array_size(runs), 1);
    assert_column(runs, "facts", "run", "2");
}

TEST(what_cannot_be_reported_is_refused)
{
    assert_usage_error("runs report", "there is no database runs.db");
    assert_usage_error("runs serve --http 0", "there is no database runs.db");

    simulate("");
    assert_usage_error("runs report 2", "there is no run 2");
    assert_usage_error("runs report --algorithm local", "no run");
    assert_usage_error("runs report -o ./runs.db", "is a database");
    assert_usage_error("runs serve 2 --http 0", "there is no run 2");
    assert_usage_error("runs serve --http many", "--http many");
    assert_false(fm_file_exists("report.html"));

    assert_contains(errors_of(fedmeme(0, "runs report")), "Wrote report.html: 1 run, ");
    assert_true(fm_file_exists("report.html"));
}

/* Replaces `reply`, and returns its text. */
static const char *get(fm_buffer *reply, const char *url, const char *host, const char *path)
{
    const fm_phrase request = fm_phrase_of("GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", path, host);
    const int file = raw_connect(url);
    raw_send(file, request.text, strlen(request.text));

    char piece[4096];
    reply->size = 0;
    for (ssize_t size; (size = recv(file, piece, sizeof piece, 0)) > 0;)
        fm_buffer_append(reply, piece, (size_t)size);
    close(file);
    return fm_buffer_text(reply);
}

TEST(the_server_follows_the_records_and_answers_only_to_its_own_name)
{
    simulate("name=early");
    FM_OWNED(program) server = {0};
    program_start(&server, "runs serve --http 0");
    program_await(&server, "Serving");

    const char *printed = strstr(errors_of(&server), "http://127.0.0.1:");
    require(printed != NULL);
    const fm_phrase url = fm_phrase_of("%.*s", (int)strcspn(printed, " "), printed);

    FM_OWNED(fm_buffer) reply = {0};
    FM_OWNED(json_t) *runs = runs_of(get(&reply, url.text, "localhost", "/"));
    assert_column(runs, "facts", "name", "\"early\"");
    assert_contains(get(&reply, url.text, "localhost", "/runs.db"), " 404 ");
    assert_contains(get(&reply, url.text, "elsewhere.example", "/runs.json"), " 403 ");
    assert_null(strstr(fm_buffer_text(&reply), "early"));

    simulate("name=belated");
    eventually(strstr(get(&reply, url.text, "localhost", "/runs.json"), "belated"));

    program_signal(&server, SIGINT);
    program_finish(&server, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(scores_are_pooled_by_rows_and_nodes_without_one_are_left_out),
        rigged(the_partition_is_recorded_once),
        rigged(a_report_does_not_grow_with_rounds_or_nodes),
        rigged(no_text_ends_the_data_or_is_taken_for_a_blank),
        rigged(only_the_chosen_runs_are_in_it),
        rigged(what_cannot_be_reported_is_refused),
        rigged(the_server_follows_the_records_and_answers_only_to_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
