#include "sim/export.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#define PLATEAU "lr.decay={'kind':'plateau','metric':'loss','patience':0,'threshold':0.1} "

static fm_status resume(size_t run, const char *settings)
{
    return simulate_with((fm_sim_options){.run.resume = run, .run.threads = 2}, settings);
}

TEST(an_extended_run_equals_one_that_was_longer_from_the_start)
{
    simulate(RANDOM_THROUGHOUT PLATEAU "eval.every=2 rounds=10");
    simulate(RANDOM_THROUGHOUT PLATEAU "eval.every=2 rounds=4");
    assert_ok(resume(2, "rounds=6"));
    assert_ok(resume(2, "rounds=10"));
    assert_same_runs(1, 2);
}

TEST(the_extra_evaluation_of_a_last_round_does_not_steer_an_extension)
{
    simulate(RANDOM_THROUGHOUT PLATEAU "lr.decay.on=node nodes_per_round=2 eval.every=3 rounds=15");
    simulate(RANDOM_THROUGHOUT PLATEAU "lr.decay.on=node nodes_per_round=2 eval.every=3 rounds=2");
    assert_ok(resume(2, "rounds=15"));

    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
    assert_rows("SELECT round, node, model, split FROM metrics WHERE round > 2 "
                "GROUP BY round, node, model, split, loss HAVING count(*) <> 2",
                "");
}

TEST(a_relay_does_not_wait_for_letters_that_its_checkpoint_has_lost)
{
    simulate("route=relay algorithm=fedavg rounds=2");
    query("DELETE FROM state WHERE node > 0");
    assert_failed(resume(1, "rounds=3"), "none of the last nodes has left it a sound meme");
}

TEST(resuming_a_finished_run_changes_nothing)
{
    simulate("");
    simulate("");
    query("UPDATE runs SET finished_at = 'then'");

    assert_ok(resume(2, ""));
    assert_same_runs(1, 2);
    assert_rows("SELECT finished_at FROM runs", "then then");
}

TEST(a_resume_may_change_only_rounds_and_only_upwards)
{
    simulate("");
    simulate("");
    assert_refused(resume(2, "rounds=5 train.batch=4"), "only rounds");
    assert_refused(resume(2, "rounds=5 seed=2"), "not seed");
    assert_refused(resume(2, "rounds=2"), "already done 3 rounds");
    assert_refused(resume(3, ""), "no run 3");
    assert_same_runs(1, 2);

    assert_ok(resume(2, "rounds=4 algorithm=fml train.batch=8"));
}

TEST(a_resume_refuses_other_data)
{
    simulate("");
    write_quarters("quarters", 96, 41);
    assert_refused(resume(1, "rounds=5"), "the data has changed");
    assert_rows("SELECT status, json_extract(config, '$.rounds') FROM runs", "finished|3");
}

static void export_start(size_t node)
{
    assert_ok(export_model("runs.db", (fm_export_request){1, .node = node}, "start.safetensors"));
}

TEST(a_resume_refuses_other_first_weights)
{
    simulate("");
    export_start(1);
    simulate("local_init=start.safetensors");
    export_start(2);
    assert_refused(resume(2, "rounds=5"), "local_init or devices.trace has changed");
}

TEST(a_checkpoint_of_another_version_is_refused)
{
    simulate("");
    query("UPDATE runs SET state_version = 99");
    assert_refused(resume(1, "rounds=5"), "version 99");
}

TEST(a_damaged_checkpoint_is_refused_and_not_trained_from)
{
    static const char *const damages[][2] = {
        {"DELETE FROM state WHERE node = 0", "is missing"},
        {"DELETE FROM state WHERE node = 0 AND part = 'model'", "damaged"},
        {"UPDATE state SET data = x'00' WHERE node = 0 AND part = 'progress'", "damaged"},
        {"DELETE FROM state WHERE node = 2 AND part = 'model'", "damaged"},
        {"DELETE FROM state WHERE node = 2 AND part = 'optimizer'", "damaged"},
        {"DELETE FROM state WHERE node = 2 AND part = 'progress'", "damaged"},
        {"UPDATE state SET data = x'00' WHERE node = 2 AND part = 'model'", "damaged"},
        {"UPDATE state SET data = x'00' WHERE node = 2 AND part = 'optimizer'", "damaged"},
    };
    for (size_t i = 0; i < FM_COUNT(damages); i++) {
        simulate("");
        query("%s", damages[i][0]);
        assert_refused(resume(i + 1, "rounds=5"), damages[i][1]);
    }
}

TEST(an_extension_can_be_called_off_until_its_first_checkpoint)
{
    simulate(RANDOM_THROUGHOUT);
    simulate(RANDOM_THROUGHOUT);

    /* As if its process were killed as soon as the run was reopened. */
    word_list words;
    fm_sim *sim = NULL;
    const fm_sim_options extend = {.run.resume = 1,
                                   .run.assignments = split_words(&words, "rounds=40000"),
                                   .run.db = "runs.db"};
    assert_ok(fm_sim_create(&sim, &extend, &check_error));
    fm_sim_destroy(sim);
    assert_rows("SELECT model_sha256 FROM runs WHERE id = 1", "NULL");

    assert_ok(resume(1, "rounds=3"));
    assert_same_runs(1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(an_extended_run_equals_one_that_was_longer_from_the_start),
        rigged(the_extra_evaluation_of_a_last_round_does_not_steer_an_extension),
        rigged(a_relay_does_not_wait_for_letters_that_its_checkpoint_has_lost),
        rigged(resuming_a_finished_run_changes_nothing),
        rigged(a_resume_may_change_only_rounds_and_only_upwards),
        rigged(a_resume_refuses_other_data),
        rigged(a_resume_refuses_other_first_weights),
        rigged(a_checkpoint_of_another_version_is_refused),
        rigged(a_damaged_checkpoint_is_refused_and_not_trained_from),
        rigged(an_extension_can_be_called_off_until_its_first_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
