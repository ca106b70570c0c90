/* Bad input gets one clear message and the right status, and damages no earlier run. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>
#include <unistd.h>

/* With an earlier run in the database, which must stay byte for byte as it is. */
static void assert_harmless_error(const char *arguments, const char *words)
{
    if (!fm_file_exists("runs.db"))
        simulate("");

    FM_OWNED(fm_buffer) before = {0};
    assert_ok(fm_file_read(&before, "runs.db", 1 << 30, &check_error));
    assert_usage_error(arguments, words);
    assert_file_holds("runs.db", fm_buffer_bytes(&before));
}

TEST(a_broken_experiment_file_is_named)
{
    write_text("broken.json", "{\"nodes\": 4,\n \"rounds\" 3}");
    write_text("list.json", "[]");
    write_text("empty.json", "{}");

    assert_harmless_error("sim broken.json", "line 2");
    assert_harmless_error("sim list.json", "list.json: an experiment is a JSON object");
    assert_harmless_error("sim empty.json", "data");
    assert_harmless_error("sim missing.json", "missing.json");
    assert_harmless_error("sim quarters", "quarters");
}

TEST(a_bad_setting_is_named_by_its_path)
{
    assert_harmless_error("sim small.json --set train.bacth=4", "did you mean \"batch\"");
    assert_harmless_error("sim small.json --set data.holdout=1.5", "data.holdout");
    assert_harmless_error("sim small.json --set rounds", "KEY=VALUE");
    assert_harmless_error("sim small.json --set a\nb=1", "unknown key");
}

TEST(layers_that_do_not_fit_the_data_are_refused)
{
    assert_harmless_error("sim small.json --set model=lenet5", "model (lenet5, on rows of 1x8x8)");
    assert_harmless_error("sim small.json --set overrides=[{'nodes':[1],'local_model':'cnn'}]",
                          "overrides.0.local_model");
}

TEST(a_missing_or_cut_off_file_is_named)
{
    assert_harmless_error("sim small.json --set data.source=./nowhere", "nowhere");
    assert_harmless_error("sim small.json --set init=nowhere.safetensors", "nowhere.safetensors");

    fedmeme(0, "export 1 -o cut.safetensors");
    require(truncate("cut.safetensors", 1000) == 0);
    assert_harmless_error("sim small.json --set init=cut.safetensors", "cut.safetensors");

    require(truncate("quarters/train-images-idx3-ubyte", 1000) == 0);
    assert_harmless_error("sim small.json", "train-images-idx3-ubyte");
}

TEST(a_database_that_is_not_ours_is_refused)
{
    query("CREATE TABLE recipes (name)");
    assert_harmless_error("sim small.json", "runs.db is not a fedmeme database");
    assert_harmless_error("runs list", "runs.db is not a fedmeme database");
    assert_harmless_error("sim small.json --db quarters", "not a file");
    assert_harmless_error("sim small.json --db nowhere/runs.db", "nowhere");
}

TEST(a_run_too_large_for_the_machine_is_refused_before_it_starts)
{
    assert_harmless_error("sim small.json --set nodes=1000000 --set model=resnet18 "
                          "--set data.partition={'kind':'sample','rows':2}",
                          "this run");
}

static void fill_the_disk(size_t limit, const char *flags)
{
    FM_OWNED(program) p = {.file_limit = limit};
    program_start(&p, "sim small.json --set rounds=40 --checkpoint-every 0 %s", flags);
    program_finish(&p, 1);

    const char *message = strstr(errors_of(&p), "fedmeme: ");
    require(message != NULL);
    assert_contains(message, "runs.db");
    assert_int_equal(strcspn(message, "\n") + 1, strlen(message));
}

TEST(a_full_disk_fails_the_run_and_leaves_it_to_be_resumed)
{
    simulate("rounds=40");

    size_t resumed = 0;
    for (size_t limit = 1000; limit < 3000000; limit = limit * 5 / 2) {
        fill_the_disk(limit, resumed % 2 ? "--memory 1" : "");
        assert_rows("PRAGMA integrity_check", "ok");

        const size_t last = (size_t)query_number("SELECT max(id) FROM runs");
        if (last == resumed + 1)
            continue;

        assert_ok(simulate_with((fm_sim_options){.run.resume = last}, ""));
        assert_same_runs(1, last);
        resumed++;
    }
    assert_true(resumed >= 2);
}

TEST(a_database_that_a_full_disk_left_half_made_is_used_later)
{
    for (size_t limit = 100; limit < 400000; limit *= 5) {
        fill_the_disk(limit, "");
        simulate("");
        require(unlink("runs.db") == 0);
    }
}

TEST(a_full_disk_leaves_an_earlier_export_whole)
{
    simulate("model=mlp");
    write_text("model.safetensors", "earlier");

    FM_OWNED(program) p = {.file_limit = 100000};
    program_start(&p, "export 1 -o model.safetensors");
    program_finish(&p, 1);
    assert_contains(errors_of(&p), "model.safetensors");
    assert_file_holds("model.safetensors", (fm_bytes){"earlier", 7});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_broken_experiment_file_is_named),
        rigged(a_bad_setting_is_named_by_its_path),
        rigged(layers_that_do_not_fit_the_data_are_refused),
        rigged(a_missing_or_cut_off_file_is_named),
        rigged(a_database_that_is_not_ours_is_refused),
        rigged(a_run_too_large_for_the_machine_is_refused_before_it_starts),
        rigged(a_full_disk_fails_the_run_and_leaves_it_to_be_resumed),
        rigged(a_database_that_a_full_disk_left_half_made_is_used_later),
        rigged(a_full_disk_leaves_an_earlier_export_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
