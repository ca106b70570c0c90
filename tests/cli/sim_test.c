/* What `fedmeme sim` prints, and where. */
#include "models/model_file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>

TEST(the_json_line_agrees_with_the_records)
{
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "sim small.json --json"));

    assert_int_equal(fm_json_count(result, "run"), 1);
    assert_string_equal(fm_json_string(result, "status"), "finished");
    assert_int_equal(fm_json_count(result, "rounds"), 3);
    assert_true(fm_json_real(result, "seconds") >= query_number("SELECT sum(seconds) FROM rounds"));
    assert_rows("SELECT model_sha256 FROM runs", fm_json_string(result, "model_sha256"));
    assert_near(fm_json_real(result, "global_accuracy"),
                query_number("SELECT accuracy FROM metrics WHERE round = 3 AND node = 0"), 1e-12);
    assert_near(fm_json_real(result, "local_accuracy"),
                query_number("SELECT avg(accuracy) FROM metrics "
                             "WHERE round = 3 AND model = 'local' AND split = 'holdout'"),
                1e-12);
}

TEST(what_does_not_apply_is_null)
{
    FM_OWNED(json_t) *result =
        json_of(fedmeme(0, "sim small.json --json --set algorithm=local --set data.holdout=0"));
    assert_true(json_is_null(json_object_get(result, "global_accuracy")));
    assert_true(json_is_null(json_object_get(result, "local_accuracy")));
    assert_true(json_is_null(json_object_get(result, "model_sha256")));
}

TEST(results_go_to_standard_output_and_progress_to_standard_error)
{
    const program *p = fedmeme(0, "sim small.json");
    assert_contains(output_of(p), "Run 1 finished after 3 rounds");
    assert_contains(output_of(p), "on the test set; best");
    assert_null(strstr(output_of(p), "round 1/3"));

    assert_contains(errors_of(p), "96 training and 40 test rows of 1x8x8, 4 classes");
    assert_contains(errors_of(p), "\nround 1/3");
    assert_contains(errors_of(p), "\nround 3/3");
    assert_null(strpbrk(errors_of(p), "\r\033"));
}

TEST(traffic_between_parties_distance_and_staleness_are_told_by_round_and_in_total)
{
    const program *p = fedmeme(0, "sim small.json --set route=gossip");
    const double distance = query_number("SELECT distance FROM rounds WHERE round = 3");
    const double traffic =
        query_number("SELECT bytes_up + bytes_down + bytes_peer FROM rounds WHERE round = 3");
    const double between = query_number("SELECT sum(bytes_peer) FROM rounds");
    assert_contains(errors_of(p), fm_phrase_of("distance %.3g  traffic %s\n", distance,
                                               fm_text_bytes((size_t)traffic).text)
                                      .text);
    assert_contains(output_of(p),
                    fm_phrase_of("%s between parties", fm_text_bytes((size_t)between).text).text);

    /* Of four equal nodes, two count in the first round, and all later updates are one round old.
     */
    p = fedmeme(0, "sim small.json --set asynchrony={'kind':'fedbuff','buffer':2} --json");
    FM_OWNED(json_t) *result = json_of(p);
    assert_contains(errors_of(p), "  staleness 1 ");
    assert_near(fm_json_real(result, "staleness"), 2.0 / 3, 1e-12);
    assert_true(json_is_null(json_object_get(result, "bytes_peer")));
}

TEST(a_terminal_gets_a_bar_with_an_eta)
{
    FM_OWNED(program) p = {.on_terminal = true};
    program_start(&p, "sim small.json");
    program_finish(&p, 0);

    assert_contains(errors_of(&p), "\r[########----------------]  33%");
    assert_contains(errors_of(&p), "ETA ");
    assert_contains(errors_of(&p), "\r\033[Kround 3/3");
    assert_null(strpbrk(output_of(&p), "\r\033"));
}

TEST(a_run_that_diverges_fails_and_says_what_to_do)
{
    const program *p = fedmeme(1, "sim small.json --json --set lr.base=1e6");
    assert_contains(errors_of(p), "fedmeme: round 1: every update was rejected");

    FM_OWNED(json_t) *result = json_of(p);
    assert_string_equal(fm_json_string(result, "status"), "failed");
    assert_rows("SELECT status, error LIKE '%lower lr.base%' FROM runs", "failed|1");
    assert_rows("SELECT node FROM rejections", "1 2 3 4");
    assert_usage_error("export 1 --best -o model.safetensors", "had no score");
}

TEST(runs_that_start_together_share_a_new_database)
{
    program runs[4] = {0};
    for (size_t i = 0; i < FM_COUNT(runs); i++)
        program_start(&runs[i], "sim small.json --checkpoint-every 0");
    for (size_t i = 0; i < FM_COUNT(runs); i++) {
        program_finish(&runs[i], 0);
        program_cleanup(&runs[i]);
    }

    for (size_t run = 2; run <= FM_COUNT(runs); run++)
        assert_same_runs(1, run);
}

TEST(an_extension_warns_if_its_rate_has_fallen_to_zero)
{
    simulate("lr.decay=cosine");
    assert_contains(errors_of(fedmeme(0, "sim --resume 1 --set rounds=5")),
                    "lr.decay has brought the rate to 0 by round 5");

    simulate("lr.decay={'kind':'cosine','rounds':5}");
    assert_null(strstr(errors_of(fedmeme(0, "sim --resume 2 --set rounds=5")), "warning"));
}

/* Round 1 is at a sound rate, and round 2 at one that no model survives. */
#define THEN_DIVERGES "--set model=mlp --set lr={'base':1e6,'warmup':{'rounds':1,'from':0.1}} "

TEST(a_run_that_diverges_keeps_its_best_models)
{
    fedmeme(1, "sim small.json " THEN_DIVERGES "--set train.epochs=9");
    fedmeme(0, "sim small.json " THEN_DIVERGES "--set train.epochs=9 --set rounds=1");

    for (size_t node = 0; node <= 1; node++) {
        FM_OWNED(fm_model_file) best = {0};
        FM_OWNED(fm_model_file) first = {0};
        fedmeme(0, "export 1 --node %zu --best -o best.safetensors", node);
        fedmeme(0, "export 2 --node %zu -o first.safetensors", node);
        assert_ok(fm_model_file_read(&best, "best.safetensors", &check_error));
        assert_ok(fm_model_file_read(&first, "first.safetensors", &check_error));
        assert_memory_equal(best.weights, first.weights, fm_network_bytes(best.network));
    }
    assert_contains(errors_of(fedmeme(0, "export 1 --node 1 -o last.safetensors")), "has diverged");
    assert_usage_error("sim --resume 1", "cannot go on");
}

TEST(a_key_left_over_from_another_kind_is_explained)
{
    assert_usage_error("sim small.json --set algorithm.alpha=0.3 --set algorithm.kind=fedavg",
                       "the kind is fedavg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(the_json_line_agrees_with_the_records),
        rigged(what_does_not_apply_is_null),
        rigged(results_go_to_standard_output_and_progress_to_standard_error),
        rigged(traffic_between_parties_distance_and_staleness_are_told_by_round_and_in_total),
        rigged(a_terminal_gets_a_bar_with_an_eta),
        rigged(a_run_that_diverges_fails_and_says_what_to_do),
        rigged(runs_that_start_together_share_a_new_database),
        rigged(an_extension_warns_if_its_rate_has_fallen_to_zero),
        rigged(a_run_that_diverges_keeps_its_best_models),
        rigged(a_key_left_over_from_another_kind_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
