/*
 * Stopping a run, and going on. The runs here are endless, so that a signal always finds them at
 * work; the last resume gives them an end, a little past wherever they were stopped.
 */
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>
#include <unistd.h>

#define SETTINGS RANDOM_THROUGHOUT "eval.every=3 lr.decay={'kind':'plateau','factor':0.9} "

static void start_endless_run(program *p, const char *flags)
{
    word_list settings;
    split_words(&settings, SETTINGS "rounds=1000000");

    FM_OWNED(fm_buffer) sets = {0};
    for (size_t i = 0; i < settings.count; i++)
        fm_buffer_print(&sets, " --set %s", settings.items[i]);
    program_start(p, "sim small.json --threads 2 %s%s", flags, fm_buffer_text(&sets));
}

static void await_round(program *p, size_t round)
{
    program_await(p, fm_phrase_of(" %zu/1000000", round).text);
}

static size_t checkpoint_round(void)
{
    return (size_t)query_number("SELECT checkpoint_round FROM runs WHERE id = 1");
}

static void assert_resumes_to_an_unbroken_run(void)
{
    const size_t rounds = checkpoint_round() + 4;
    fedmeme(0, "sim --resume 1 --set rounds=%zu", rounds);

    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, SETTINGS "rounds=%zu", rounds);
    simulate(fm_buffer_text(&settings));
    assert_same_runs(1, 2);
}

static void stop_by(int number, int status)
{
    FM_OWNED(program) p = {0};
    start_endless_run(&p, "--json");
    await_round(&p, 2);
    program_signal(&p, number);
    program_finish(&p, status);

    FM_OWNED(json_t) *result = json_of(&p);
    assert_string_equal(fm_json_string(result, "status"), "interrupted");
    assert_contains(errors_of(&p), "fedmeme sim --resume 1\n");
    assert_rows("SELECT status FROM runs", "interrupted");
    assert_true(checkpoint_round() >= 2);
    assert_int_equal(checkpoint_round(), fm_json_count(result, "rounds"));
    assert_resumes_to_an_unbroken_run();
}

TEST(sigint_exits_with_130_and_loses_no_round)
{
    stop_by(SIGINT, 130);
}

TEST(sigterm_exits_with_143_and_loses_no_round)
{
    stop_by(SIGTERM, 143);
}

static void kill_and_expect_interrupted(program *p)
{
    program_signal(p, SIGKILL);
    program_finish(p, -SIGKILL);
    assert_contains(output_of(fedmeme(0, "runs list")), "interrupted");
    assert_rows("SELECT status FROM runs", "interrupted");
}

/* The pause only scatters the kills over a round and its checkpoint; any length will do. */
static void kill_again_and_again(const char *flags)
{
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    for (int life = 0; life < 10; life++) {
        FM_OWNED(program) p = {0};
        const size_t saved = life == 0 ? 0 : checkpoint_round();
        if (life == 0)
            start_endless_run(&p, flags);
        else
            program_start(&p, "sim --resume 1 --threads 2 %s", flags);

        await_round(&p, saved + 1 + fm_random_below(&random, 3));
        usleep((useconds_t)fm_random_below(&random, 3000));
        kill_and_expect_interrupted(&p);
    }
    assert_true(checkpoint_round() > 0);
    assert_resumes_to_an_unbroken_run();
}

TEST(a_run_survives_being_killed_at_any_moment)
{
    kill_again_and_again("--checkpoint-every 0");
}

TEST(a_run_that_pages_survives_being_killed_at_any_moment)
{
    kill_again_and_again("--checkpoint-every 0 --memory 1");
}

TEST(a_run_killed_before_its_first_checkpoint_starts_over)
{
    FM_OWNED(program) p = {0};
    start_endless_run(&p, "--checkpoint-every 100000 --memory 1");
    await_round(&p, 6);
    kill_and_expect_interrupted(&p);

    assert_int_equal(checkpoint_round(), 0);
    assert_resumes_to_an_unbroken_run();
}

TEST(a_running_run_can_be_looked_at_and_cannot_be_resumed)
{
    FM_OWNED(program) p = {0};
    start_endless_run(&p, "--checkpoint-every 0");
    await_round(&p, 3);

    assert_rows("SELECT round FROM rounds WHERE round <= 3", "1 2 3");
    assert_contains(output_of(fedmeme(0, "runs show 1")), "running after");
    fedmeme(0, "export 1 -o so-far.safetensors");
    assert_usage_error("sim --resume 1", "still running in another process");
    assert_rows("SELECT status FROM runs", "running");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(sigint_exits_with_130_and_loses_no_round),
        rigged(sigterm_exits_with_143_and_loses_no_round),
        rigged(a_run_survives_being_killed_at_any_moment),
        rigged(a_run_that_pages_survives_being_killed_at_any_moment),
        rigged(a_run_killed_before_its_first_checkpoint_starts_over),
        rigged(a_running_run_can_be_looked_at_and_cannot_be_resumed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
