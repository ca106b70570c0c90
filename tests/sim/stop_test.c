/* Requests to stop, made at a known point: during round 3, with no checkpoint yet. */
#include "tests/support/records.h"
#include "tests/support/rig.h"

#define SETTINGS RANDOM_THROUGHOUT "rounds=6 eval.every=2"

typedef struct stopper {
    fm_stop_request wish;
    atomic_int request;
} stopper;

static void on_progress(void *context, double rounds)
{
    stopper *s = context;
    if (rounds > 2)
        s->request = (int)s->wish;
}

static void run_until_stopped(fm_stop_request wish)
{
    word_list words;
    const fm_sim_options options = {
        .run.experiment = "small.json",
        .run.assignments = split_words(&words, SETTINGS),
        .run.db = "runs.db",
        .run.threads = 3,
        .memory = 1,
        .checkpoint_interval = 1e9,
    };
    FM_OWNED(fm_sim) *sim = NULL;
    assert_ok(fm_sim_create(&sim, &options, &check_error));

    double seconds;
    stopper s = {.wish = wish};
    const fm_watcher watcher = {on_progress, .context = &s, .stop = &s.request};
    assert_status(fm_sim_run(&seconds, sim, watcher, &check_error), FM_STOPPED, "stopped");
}

static void assert_resumes_to_an_unbroken_run(void)
{
    assert_ok(simulate_with((fm_sim_options){.run.resume = 1}, ""));
    simulate(SETTINGS);
    assert_same_runs(1, 2);
}

TEST(stopping_soon_finishes_the_round_and_saves_it)
{
    run_until_stopped(FM_STOP_SOON);
    assert_rows("SELECT status, checkpoint_round FROM runs", "interrupted|3");
    assert_resumes_to_an_unbroken_run();
}

TEST(stopping_now_gives_up_all_since_the_last_checkpoint)
{
    run_until_stopped(FM_STOP_NOW);
    assert_rows("SELECT status, checkpoint_round FROM runs", "interrupted|0");
    assert_rows("SELECT max(round) FROM rounds; SELECT count(*) FROM state", "2 0");
    assert_resumes_to_an_unbroken_run();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(stopping_soon_finishes_the_round_and_saves_it),
        rigged(stopping_now_gives_up_all_since_the_last_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
