/* One seed, one result, whatever parts the algorithm is made of. */
#include "tests/support/combinations.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

static size_t latest_run(void)
{
    return (size_t)query_number("SELECT max(id) FROM runs");
}

static void stop_in_round_3(void *request, double rounds)
{
    if (rounds > 2)
        *(atomic_int *)request = FM_STOP_SOON;
}

static void interrupt_and_resume(const char *settings)
{
    word_list words;
    const fm_sim_options options = {
        .run.experiment = "small.json",
        .run.assignments = split_words(&words, settings),
        .run.db = "runs.db",
        .run.threads = 2,
        .checkpoint_interval = 1e9,
    };
    fm_sim *sim = NULL;
    assert_ok(fm_sim_create(&sim, &options, &check_error));

    double seconds;
    atomic_int request = FM_GO_ON;
    const fm_watcher watcher = {stop_in_round_3, .context = &request, .stop = &request};
    const fm_status status = fm_sim_run(&seconds, sim, watcher, &check_error);
    fm_sim_destroy(sim);

    assert_status(status, FM_STOPPED, "stopped");
    assert_ok(simulate_with((fm_sim_options){.run.resume = latest_run()}, ""));
}

/* The first end leaves a fine-tuning in the records, so only the model is compared. */
static void assert_extends_to(size_t run, const char *settings)
{
    FM_OWNED(fm_buffer) shorter = {0};
    fm_buffer_print(&shorter, "%s rounds=3", settings);
    simulate(fm_buffer_text(&shorter));
    assert_ok(simulate_with((fm_sim_options){.run.resume = latest_run()},
                            fm_phrase_of("rounds=%d", COMBINATION_ROUNDS).text));
    assert_string_equal(query("SELECT count(DISTINCT model_sha256) FROM runs WHERE id >= %zu", run),
                        "1");
}

TEST(threads_paging_and_interruptions_change_no_record)
{
    combinations_prepare();
    for (size_t i = 0; i < combination_count(); i++) {
        print_message("%s\n", combination(i));
        simulate(combination(i));
        const size_t plain = latest_run();

        assert_ok(simulate_with((fm_sim_options){.run.threads = 3}, combination(i)));
        assert_same_runs(plain, latest_run());
        assert_ok(simulate_with((fm_sim_options){.run.threads = 2, .memory = 1}, combination(i)));
        assert_same_runs(plain, latest_run());
        interrupt_and_resume(combination(i));
        assert_same_runs(plain, latest_run());
        assert_extends_to(plain, combination(i));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(threads_paging_and_interruptions_change_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
