#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>
#include <unistd.h>

#define SWEEP "sweep small.json --threads 1 "

static void await_rounds(size_t run, size_t rounds)
{
    for (int waited_ms = 0;
         query_number("SELECT count(*) FROM rounds WHERE run_id = %zu", run) < (double)rounds;
         waited_ms += 5) {
        require(waited_ms < 60000);
        usleep(5000);
    }
}

TEST(every_combination_runs_as_sim_would_run_it)
{
    fedmeme(0, SWEEP "--vary algorithm=fedavg,{'kind':'fml','alpha':0.25} --vary train.batch=4,9 "
                     "--seeds 3,7 --set rounds=2 --tag grid --note first");
    assert_rows("SELECT seed, algorithm, json_extract(config, '$.train.batch') FROM runs",
                "3|fedavg|4 3|fedavg|9 3|fml|4 3|fml|9 7|fedavg|4 7|fedavg|9 7|fml|4 7|fml|9");
    assert_rows("SELECT count(*) FROM runs JOIN tags ON id = run_id WHERE note = 'first'", "8");

    simulate("algorithm.alpha=0.25 train.batch=4 seed=7 rounds=2");
    assert_same_runs(7, 9);
}

TEST(a_bare_name_that_drops_the_files_options_is_warned_of_once)
{
    write_text("tuned.json", "{\"data\": {\"source\": \"./quarters\"}, \"model\": \"linear\","
                             " \"algorithm\": {\"kind\": \"fml\", \"alpha\": 0.3}}");
    const char *said =
        errors_of(fedmeme(0, "sweep tuned.json --vary algorithm=fedavg,fml --seeds 1-2 --dry-run"));
    assert_contains(said, "at seed=1 algorithm=fml: algorithm=fml means its defaults");
    assert_null(strstr(said, "seed=2"));
    assert_null(strstr(said, "fedavg"));
}

TEST(a_run_that_was_there_before_gets_the_tag_and_keeps_its_note)
{
    fedmeme(0, "sim small.json --set seed=1 --note mine");
    fedmeme(0, SWEEP "--seeds 1-2 --note grid --tag grid");
    assert_rows("SELECT note, tag FROM runs JOIN tags ON id = run_id ORDER BY id",
                "mine|grid grid|grid");
    assert_usage_error(SWEEP "--dry-run --json", "--dry-run has none");
}

TEST(it_ends_with_the_mean_and_the_sample_deviation_by_setting)
{
    FM_OWNED(json_t) *lines =
        json_of(fedmeme(0, SWEEP "--vary algorithm=local,fml --seeds 1-3 --json"));
    const json_t *fml = json_array_get(lines, 1);
    assert_int_equal(json_array_size(lines), 2);
    assert_string_equal(fm_json_string(json_object_get(fml, "settings"), "algorithm"), "fml");
    assert_string_equal(fm_json_string(fml, "runs"), "2,4,6");

    const double mean = query_number("SELECT avg(global_accuracy) FROM runs");
    const double squares =
        query_number("SELECT sum(power(global_accuracy - %.17g, 2)) FROM runs", mean);
    assert_true(squares > 0);
    assert_near(fm_json_real(fml, "global_accuracy"), mean, 1e-12);
    assert_near(fm_json_real(fml, "global_accuracy_sd"), sqrt(squares / 2), 1e-12);
    assert_true(json_is_null(json_object_get(json_array_get(lines, 0), "global_accuracy")));
}

TEST(a_run_of_an_earlier_release_that_had_fewer_keys_is_still_the_same_run)
{
    fedmeme(0, SWEEP "--vary rounds=1,2");
    query("UPDATE runs SET build = '0.0.1', config = json_remove(config, '$.eval') WHERE id = 1");
    fedmeme(0, SWEEP "--vary rounds=2,1,3");
    assert_rows("SELECT json_extract(config, '$.rounds') FROM runs", "1 2 3");

    const char *compared = output_of(fedmeme(0, "runs compare"));
    assert_contains(compared, "rounds");
    assert_null(strstr(compared, "eval"));
}

TEST(keys_can_change_together_and_a_part_does_not_undo_its_options)
{
    fedmeme(0, SWEEP "--set train.optimizer.weight_decay=0.125 --vary train.optimizer=sgd,adam "
                     "--vary {'nodes':2,'name':'a,}'},{'nodes':3,'name':'b'}");
    assert_rows("SELECT name, json_extract(config, '$.nodes', '$.train.optimizer.kind', "
                "'$.train.optimizer.weight_decay') FROM runs",
                "a,}|[2,\"sgd\",0.125] b|[3,\"sgd\",0.125] "
                "a,}|[2,\"adam\",0.125] b|[3,\"adam\",0.125]");
}

TEST(a_bad_point_anywhere_keeps_all_from_starting)
{
    assert_usage_error(SWEEP "--vary algorithm=fml,fedav", "at algorithm=fedav: ");
    assert_contains(errors_of(fedmeme(2, SWEEP "--vary model=linear,lenet5")), "at model=lenet5: ");
    assert_contains(errors_of(fedmeme(2, SWEEP "--seeds 1 --target 80")), "at most 1");
    assert_false(fm_file_exists("runs.db"));
}

TEST(a_grid_that_makes_no_sense_is_refused)
{
    assert_usage_error(SWEEP, "give --vary");
    assert_usage_error(SWEEP "--vary rounds", "expected KEY=VALUES");
    assert_usage_error(SWEEP "--vary rounds=1,,2", "a value is empty");
    assert_usage_error(SWEEP "--vary rounds=1,2,1", "value 3 is the same as value 1");
    assert_usage_error(SWEEP "--vary algorithm={'kind':'fml',fedavg", "broken JSON");
    assert_usage_error(SWEEP "--vary {'rounds':1},2", "each value is an object");
    assert_usage_error(SWEEP "--vary seed=1,2 --seeds 3", "seed is varied twice");
    assert_usage_error(SWEEP "--seeds 1-3,2", "seed 2 is there twice");
    assert_usage_error(SWEEP "--seeds 3-1", "rising ranges");
    assert_usage_error(SWEEP "--seeds 0-9223372036854775807", "at most 100,000 runs");
}

TEST(what_is_done_is_skipped_unless_the_data_has_changed)
{
    simulate("seed=2");
    assert_string_equal(output_of(fedmeme(0, SWEEP "--seeds 1-2 --dry-run")),
                        "[1/2] seed=1: new\n[2/2] seed=2: run 1, already finished\n");

    fedmeme(0, SWEEP "--seeds 1-2");
    fedmeme(0, SWEEP "--vary seed=1,2,3 --vary lr.base=5e-2");
    assert_rows("SELECT seed FROM runs", "2 1 3");

    write_quarters("quarters", 96, 44);
    fedmeme(0, SWEEP "--seeds 1");
    assert_rows("SELECT seed FROM runs", "2 1 3 1");
    assert_contains(output_of(fedmeme(0, "runs compare --mean")), "data_sha256");
}

TEST(a_failed_point_stops_no_other_and_is_not_run_again)
{
    for (int time = 0; time < 2; time++) {
        const program *p = fedmeme(1, SWEEP "--vary lr.base=1e6,0.05 --format csv");
        assert_contains(errors_of(p), time == 0 ? "diverged, so" : "already diverged");
        assert_contains(errors_of(p), "1 of 2 runs failed");
        assert_contains(output_of(p), "lr.base,runs,seeds,failed,unfinished,global_accuracy,");
        assert_contains(output_of(p), "\nsmall,1000000.0,1,0,1,0,,");
        assert_contains(output_of(p), "\nsmall,0.05,2,1,0,0,0.");
        assert_rows("SELECT status FROM runs", "failed finished");
    }
}

static void stop_after_a_round(void *stop, const fm_round_report *report)
{
    (void)report;
    *(atomic_int *)stop = FM_STOP_SOON;
}

static void leave_a_run_unfinished(void)
{
    FM_OWNED(fm_sim) *sim = NULL;
    const fm_sim_options options = {.run = {"small.json", .db = "runs.db", .threads = 1}};
    assert_ok(fm_sim_create(&sim, &options, &check_error));

    double seconds;
    atomic_int stop = FM_GO_ON;
    const fm_watcher watcher = {.round = stop_after_a_round, .context = &stop, .stop = &stop};
    assert_status(fm_sim_run(&seconds, sim, watcher, &check_error), FM_STOPPED, "");
}

TEST(an_interrupted_run_is_resumed_to_the_same_end)
{
    leave_a_run_unfinished();
    assert_contains(errors_of(fedmeme(0, SWEEP "--seeds 1")), "run 1, to be resumed");
    simulate("");
    assert_same_runs(1, 2);
}

TEST(ctrl_c_saves_the_run_starts_no_other_and_shows_what_there_is)
{
    FM_OWNED(program) p = {0};
    program_start(&p, SWEEP "--vary rounds=2,1000000,3 --format csv");
    program_await(&p, "run 2, new");
    await_rounds(2, 2);
    program_signal(&p, SIGINT);
    program_finish(&p, 130);

    assert_contains(errors_of(&p), "give the same command again");
    assert_contains(output_of(&p), "\nsmall,2,1,1,0,0,0.");
    assert_contains(output_of(&p), "\nsmall,1000000,2,0,0,1,,");
    assert_rows("SELECT status, checkpoint_round >= 2 FROM runs", "finished|1 interrupted|1");
}

TEST(an_edit_to_the_file_does_not_reach_a_sweep_that_has_begun)
{
    /* Long names fill the pipe, so the sweep cannot end before the test reads on. */
    FM_OWNED(program) p = {0};
    program_start(&p, SWEEP "--seeds 1-9 --vary name=n%01200d", 0);
    program_await(&p, "run 1, new");
    write_text("small.json", "half an edit");
    program_finish(&p, 0);
    assert_rows("SELECT count(*) FROM runs WHERE status = 'finished'", "9");
}

TEST(sweeps_that_run_at_once_share_the_grid)
{
    enum {
        SWEEPS = 3
    };
    program sweeps[SWEEPS] = {{.errors_path = "a"}, {.errors_path = "b"}, {.errors_path = "c"}};
    for (size_t i = 0; i < SWEEPS; i++)
        program_start(&sweeps[i], SWEEP "--seeds 1-9");
    for (size_t i = 0; i < SWEEPS; i++) {
        program_finish(&sweeps[i], 0);
        program_cleanup(&sweeps[i]);
    }

    assert_rows("SELECT count(*), count(DISTINCT seed), sum(status = 'finished') FROM runs",
                "9|9|9");
    simulate("seed=5");
    assert_same_runs((size_t)query_number("SELECT min(id) FROM runs WHERE seed = 5"), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(every_combination_runs_as_sim_would_run_it),
        rigged(a_bare_name_that_drops_the_files_options_is_warned_of_once),
        rigged(a_run_that_was_there_before_gets_the_tag_and_keeps_its_note),
        rigged(it_ends_with_the_mean_and_the_sample_deviation_by_setting),
        rigged(a_run_of_an_earlier_release_that_had_fewer_keys_is_still_the_same_run),
        rigged(keys_can_change_together_and_a_part_does_not_undo_its_options),
        rigged(a_bad_point_anywhere_keeps_all_from_starting),
        rigged(a_grid_that_makes_no_sense_is_refused),
        rigged(what_is_done_is_skipped_unless_the_data_has_changed),
        rigged(a_failed_point_stops_no_other_and_is_not_run_again),
        rigged(an_interrupted_run_is_resumed_to_the_same_end),
        rigged(ctrl_c_saves_the_run_starts_no_other_and_shows_what_there_is),
        rigged(an_edit_to_the_file_does_not_reach_a_sweep_that_has_begun),
        rigged(sweeps_that_run_at_once_share_the_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
