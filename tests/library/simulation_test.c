/* Running an experiment through the public interface, with the program as its judge. */
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <fedmeme/fedmeme.h>

#include <pthread.h>

FM_DEFINE_CLEANUP(fm_simulation, fm_simulation_destroy)

typedef struct diary {
    size_t stop_after;
    size_t count;
    fm_round_result last;
} diary;

static void note_round(fm_simulation *simulation, const fm_round_result *result, void *context)
{
    diary *d = context;
    d->count++;
    d->last = *result;
    if (result->round == d->stop_after)
        fm_simulation_stop(simulation);
}

static fm_simulation *create(fm_simulation_options options, diary *d)
{
    options.size = sizeof options;
    options.threads = 2;
    options.on_round = d ? note_round : NULL;
    options.context = d;

    fm_simulation *simulation;
    assert_ok(fm_simulation_create(&simulation, &options, &check_error));
    return simulation;
}

TEST(it_gives_the_programs_records_and_result)
{
    diary d = {0};
    const char *const assignments[] = {"rounds=4", "seed=5", NULL};
    FM_OWNED(fm_simulation) *simulation =
        create((fm_simulation_options){.experiment = "small.json", .assignments = assignments}, &d);
    assert_ok(fm_simulation_run(simulation, &check_error));
    assert_refused(fm_simulation_run(simulation, &check_error), "runs once");

    FM_OWNED(json_t) *wanted =
        json_of(fedmeme(0, "sim small.json --set rounds=4 --set seed=5 --json"));
    const fm_run_result *result = fm_simulation_result(simulation);
    assert_same_runs(1, 2);
    assert_int_equal(result->run, 1);
    assert_int_equal(result->rounds, 4);
    assert_string_equal(result->model_sha256, fm_json_string(wanted, "model_sha256"));
    assert_near(result->global_accuracy, fm_json_real(wanted, "global_accuracy"), 0);
    assert_near(result->local_accuracy, fm_json_real(wanted, "local_accuracy"), 0);
    assert_true(isnan(result->global_rmse) && isnan(result->epsilon));

    assert_int_equal(d.count, 4);
    assert_int_equal(d.last.rounds, 4);
    assert_int_equal(d.last.participants, 4);
    assert_near(d.last.global_accuracy, result->global_accuracy, 1e-12);
    assert_near(d.last.local_accuracy, result->local_accuracy, 1e-12);
    assert_near(d.last.train_loss,
                query_number("SELECT avg(loss) FROM metrics WHERE run_id = 2 AND round = 4 AND "
                             "model = 'local' AND split = 'train'"),
                1e-9);
    assert_true(isnan(d.last.global_rmse) && isnan(d.last.epsilon));
}

TEST(a_run_that_is_stopped_resumes_to_the_same_end)
{
    diary d = {.stop_after = 1};
    FM_OWNED(fm_simulation) *first =
        create((fm_simulation_options){.experiment = "small.json"}, &d);
    assert_refused(fm_simulation_export(first, 0, false, "m", &check_error), "no checkpoint");
    assert_status(fm_simulation_run(first, &check_error), FM_STOPPED, "stopped");
    assert_int_equal(fm_simulation_result(first)->rounds, 1);
    assert_rows("SELECT status, checkpoint_round FROM runs", "interrupted|1");
    fm_simulation_destroy(FM_MOVE(first));

    query("UPDATE runs SET build = 'older'");
    FM_OWNED(fm_simulation) *second = create((fm_simulation_options){.resume = 1}, NULL);
    assert_contains(fm_simulation_result(second)->warnings, "began with build older");
    assert_ok(fm_simulation_run(second, &check_error));
    fedmeme(0, "sim small.json");
    assert_same_runs(1, 2);
}

static void *run_alone(void *simulation)
{
    fm_error error;
    return fm_simulation_run(simulation, &error) == FM_OK ? simulation : NULL;
}

TEST(two_run_at_once_into_one_database)
{
    const fm_simulation_options options = {.experiment = "small.json"};
    FM_OWNED(fm_simulation) *first = create(options, NULL);
    FM_OWNED(fm_simulation) *second = create(options, NULL);

    pthread_t thread;
    void *finished;
    require(pthread_create(&thread, NULL, run_alone, first) == 0);
    const fm_status status = fm_simulation_run(second, &check_error);
    require(pthread_join(thread, &finished) == 0 && finished && status == FM_OK);
    assert_same_runs(1, 2);
}

static fm_buffer calls;

static void plan_meme(fm_plan *plan, const void *settings)
{
    (void)settings;
    plan->has_meme = true;
}

static void note_step(const fm_task *task)
{
    if (task->node == 2 && task->round == 1)
        fm_buffer_print(&calls, "seed %zu, %zu of %zu; ", task->seed, task->step, task->steps);
}

TEST(an_algorithm_of_the_programs_own_knows_seed_and_step)
{
    static const fm_algorithm own = {
        {.name = "own", .help = "help"}, .plan = plan_meme, .after_step = note_step};
    assert_ok(fm_algorithm_add(&own, &check_error));

    const char *const assignments[] = {"algorithm=own", "seed=7", NULL};
    FM_OWNED(fm_simulation) *simulation = create(
        (fm_simulation_options){.experiment = "small.json", .assignments = assignments}, NULL);
    assert_ok(fm_simulation_run(simulation, &check_error));
    assert_string_equal(fm_buffer_text(&calls), "seed 7, 0 of 3; seed 7, 1 of 3; seed 7, 2 of 3; ");
    fm_buffer_cleanup(&calls);
}

static void assert_wrong(fm_simulation_options options, const char *words)
{
    FM_OWNED(fm_simulation) *simulation = NULL;
    assert_refused(fm_simulation_create(&simulation, &options, &check_error), words);
}

TEST(wrong_options_are_refused)
{
    const size_t size = sizeof(fm_simulation_options);
    const char *const slip[] = {"round=1", NULL};
    assert_wrong((fm_simulation_options){.experiment = "small.json"}, "set it to sizeof");
    assert_wrong((fm_simulation_options){size + 8, .experiment = "small.json"}, "upgrade");
    assert_wrong((fm_simulation_options){.size = size}, "either an experiment or a run");
    assert_wrong((fm_simulation_options){size, "small.json", .resume = 1}, "either");
    assert_wrong((fm_simulation_options){size, "small.json", .threads = SIZE_MAX}, "threads");
    assert_wrong((fm_simulation_options){size, "small.json", .assignments = slip}, "rounds");
    assert_wrong((fm_simulation_options){size, .resume = 1, .db = "none.db"}, "none.db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(it_gives_the_programs_records_and_result),
        rigged(a_run_that_is_stopped_resumes_to_the_same_end),
        rigged(two_run_at_once_into_one_database),
        rigged(an_algorithm_of_the_programs_own_knows_seed_and_step),
        rigged(wrong_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
