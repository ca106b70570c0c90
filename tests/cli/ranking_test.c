/* A ranking and its weights, from the first look at the data to the report. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>

TEST(inspect_finds_queries_and_weights_by_their_names)
{
    write_searches("s.csv", 50);
    FM_OWNED(json_t) *report = json_of(fedmeme(0, "data inspect s.csv --json"));
    const json_t *queries = json_object_get(report, "queries");
    assert_int_equal(json_array_size(json_object_get(report, "columns")), 2);
    assert_int_equal(fm_json_count(queries, "train"), 40);
    assert_int_equal(fm_json_count(queries, "test"), 10);
    assert_near(fm_json_real(json_object_get(queries, "rows"), "mean"), 5, 0);
    assert_near(fm_json_real(json_object_get(report, "weights"), "max"), 2.5, 0);

    assert_null(strstr(output_of(fedmeme(0, "data inspect s.csv --task regress")), "queries"));
}

TEST(inspect_knows_lightgbms_files)
{
    write_text("b.train", "1\t5\t9\n0\t6\t9\n1\t7\t8\n0\t1\t8\n");
    assert_contains(output_of(fedmeme(0, "data inspect b.train")), "1: it is the first column");
    write_text("b.train.query", "2\n2\n");
    assert_contains(output_of(fedmeme(0, "data inspect b.train")), "rank: a .query file");
    write_text("q.svm", "1 qid:1 1:5\n0 qid:1 1:6\n2 qid:2 1:7\n");
    assert_contains(output_of(fedmeme(0, "data inspect q.svm")), "rank: the rows have queries");
}

TEST(a_ranking_shows_ndcg_wherever_others_show_accuracy)
{
    write_searches("s.csv", 80);
    fedmeme(0, "init s.csv --set rounds=3 --set data.holdout=0.3 --set eval.k=2");
    const program *p = fedmeme(0, "sim s.json --json");
    FM_OWNED(json_t) *result = json_of(p);
    const double ndcg = query_number("SELECT ndcg FROM metrics WHERE node = 0 AND round = 3");
    const fm_phrase shown = fm_text_figure(ndcg);
    assert_contains(errors_of(p), fm_phrase_of("global ndcg %.4f", ndcg).text);
    assert_contains(errors_of(p), fm_phrase_of("NDCG@2 %s", shown.text).text);
    assert_near(fm_json_real(result, "global_ndcg"), ndcg, 1e-14);
    assert_near(fm_json_real(result, "local_ndcg"),
                query_number("SELECT sum(ndcg * weight) / sum(weight) FROM metrics "
                             "WHERE split = 'holdout' AND round = 3"),
                1e-14);
    assert_true(json_is_null(json_object_get(result, "global_rmse")));
    assert_true(json_is_null(json_object_get(result, "global_auc")));

    static const char *const commands[] = {"runs list", "runs compare", "runs show 1",
                                           "sweep s.json --seeds 1"};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        const char *results = strstr(output_of(fedmeme(0, "%s", commands[i])), "global NDCG");
        require(results != NULL);
        assert_contains(results, shown.text);
    }

    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "runs compare 1 --target 0.01 --json"));
    assert_near(fm_json_real(json_array_get(rows, 0), "target_rounds"), 1, 0);

    FM_OWNED(fm_buffer) page = {0};
    fedmeme(0, "runs report -o r.html");
    assert_ok(fm_file_read(&page, "r.html", SIZE_MAX, &check_error));
    assert_contains(page.data, "\"own_holdout_ndcg\"");
}

TEST(networks_refuse_to_rank_and_to_weigh)
{
    write_searches("s.csv", 20);
    write_text("net.json", "{\"data\": {\"source\": \"s.csv\"}, \"nodes\": 2}");
    assert_usage_error("sim net.json --set data.task=rank --set data.query=qid", "cannot rank");
    assert_usage_error("sim net.json --set data.weight=sample_weight", "only trees take");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(inspect_finds_queries_and_weights_by_their_names),
        sandboxed(inspect_knows_lightgbms_files),
        sandboxed(a_ranking_shows_ndcg_wherever_others_show_accuracy),
        sandboxed(networks_refuse_to_rank_and_to_weigh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
