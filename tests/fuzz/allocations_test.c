/*
 * Whichever allocation fails, work ends with the right result or says that memory was short, and a
 * run can then be resumed to the same bits. Leaks show under the sanitizers.
 *
 *     fuzz_allocations_test [TRIES [TEST]]     so many failures for each test and allocator
 */
#include "algorithms/predictor.h"
#include "base/file.h"
#include "tests/fuzz/scarcity.h"
#include "tests/support/orchard.h"
#include "tests/support/program.h"
#include "tests/support/records.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SMALL "nodes=2 rounds=2 data.limit=40 data.test_limit=8 "
#define TREES SMALL "model.num_leaves=3 model.min_data_in_leaf=2 model.max_bin=8 data.holdout=0.2"
#define NETWORKS                                                                               \
    SMALL "model={'layers':[{'kind':'dense','out':3},'batchnorm','relu','dense']} codec=int8 " \
          "lr.base=0.01 overrides=[{'nodes':[2],'train':{'optimizer':'adam'}}]"

static size_t tries = 4;
static const char *settings;

typedef struct job {
    void (*prepare)(void); /* may be NULL */
    fm_status (*attempt)(void);

    /* Appends what came of it. After a failure, it first finishes the work. */
    void (*describe)(fm_buffer *result, fm_status status);
} job;

/* Whether all was as it should be. */
static bool try_once(job j, allocator whose, size_t nth, fm_buffer *wanted)
{
    if (j.prepare)
        j.prepare();
    scarcity_begin(whose, nth);
    const fm_status status = j.attempt();
    const bool was_short = scarcity_end();

    const fm_error said = check_error;
    FM_OWNED(fm_buffer) result = {0};
    j.describe(nth == 0 ? wanted : &result, status);
    if (status != FM_OK && !(was_short && status == FM_FAILED && strstr(said.message, "memory")))
        print_error("allocation %zu of allocator %d: status %d: %s\n", nth, whose, status,
                    said.message);
    else if (nth > 0 && strcmp(fm_buffer_text(&result), fm_buffer_text(wanted)) != 0)
        print_error("allocation %zu of allocator %d: a wrong result\n", nth, whose);
    else
        return true;

    scarcity_print_culprit();
    return false;
}

static void sweep(job j)
{
    size_t faults = 0;
    size_t tried = 0;
    for (allocator whose = OURS; whose <= SQLITE; whose++) {
        FM_OWNED(fm_buffer) wanted = {0};
        require(try_once(j, whose, 0, &wanted));

        const size_t *places = scarcity_novel().data;
        const size_t count = scarcity_novel().size / sizeof *places;
        const size_t steps = fm_min(tries, count);
        for (size_t i = 0; i < steps; i++, tried++)
            faults += !try_once(j, whose, places[(2 * i + 1) * count / (2 * steps)], &wanted);
        print_message("allocator %d: %zu of %zu places\n", whose, steps, count);
    }
    assert_true(tried > 0);
    assert_int_equal(faults, 0);
}

static fm_experiment *experiment;
static fm_data *data;

static fm_status read_all(void)
{
    FM_TRY(load_experiment(&experiment, settings));
    return fm_experiment_load_data(&data, experiment, &check_error);
}

static void describe_reading(fm_buffer *result, fm_status status)
{
    if (status != FM_OK) {
        fm_experiment_destroy(FM_MOVE(experiment));
        assert_ok(read_all());
    }

    fm_digest digest;
    assert_ok(fm_data_hash(&digest, data, &check_error));
    FM_OWNED(json_t) *all =
        json_pack("[oos]", fm_experiment_write(experiment), fm_schema_write(data), digest.hex);
    fm_json_print(result, all);
    fm_data_destroy(FM_MOVE(data));
    fm_experiment_destroy(FM_MOVE(experiment));
}

static void remove_records(void)
{
    unlink("runs.db");
    unlink("runs.db-wal");
    unlink("runs.db-shm");
}

static fm_status run_anew(void)
{
    return simulate_with((fm_sim_options){0}, settings);
}

static void describe_run(fm_buffer *result)
{
    static const char *const selections[] = {
        "status, name, config, data, data_sha256, model_sha256 FROM runs",
        "round, node, model, split, loss, accuracy, samples FROM metrics ORDER BY 1, 2, 3, 4",
        "round, participants, bytes_up FROM rounds ORDER BY 1",
        "node, part, hex(data) FROM state ORDER BY 1, 2",
    };
    for (size_t i = 0; i < FM_COUNT(selections); i++)
        fm_buffer_print(result, "%s\n", query("SELECT %s", selections[i]));
}

static void describe_new_run(fm_buffer *result, fm_status status)
{
    const bool is_recorded = fm_file_exists("runs.db") &&
                             query_number("SELECT count(*) FROM sqlite_master") > 0 &&
                             query_number("SELECT count(*) FROM runs") > 0;
    if (status != FM_OK)
        assert_ok(is_recorded ? simulate_with((fm_sim_options){.run.resume = 1}, "") : run_anew());
    describe_run(result);
}

static fm_buffer records;

static void restore_records(void)
{
    remove_records();
    write_bytes("runs.db", fm_buffer_bytes(&records));
}

static fm_status extend(void)
{
    return simulate_with((fm_sim_options){.run.resume = 1}, "rounds=3");
}

static void describe_longer_run(fm_buffer *result, fm_status status)
{
    if (status != FM_OK)
        assert_ok(extend());
    describe_run(result);
}

static fm_status export_run(void)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_export) model = {0};
    FM_TRY(fm_db_create(&db, "runs.db", FM_DB_READING, &check_error));
    FM_TRY(fm_export_open(&model, db, (fm_export_request){.run = 1}, &check_error));
    return fm_export_write(&model, db, "model", &check_error);
}

static void describe_export(fm_buffer *result, fm_status status)
{
    if (status != FM_OK) {
        assert_false(fm_file_exists("model"));
        assert_ok(export_run());
    }

    fm_digest digest;
    assert_ok(fm_hash_file(&digest, "model", &check_error));
    fm_buffer_print(result, "%s", digest.hex);
    require(unlink("model") == 0);
}

static double answers[3];

static fm_status predict(void)
{
    fm_error *error = &check_error;
    FM_OWNED(fm_model_file) file = {0};
    FM_OWNED(fm_predictor) *predictor = NULL;
    FM_OWNED(fm_data) *rows = NULL;
    FM_TRY(fm_model_file_read(&file, "model", error));
    FM_TRY(fm_predictor_create(&predictor, fm_model_file_learnt(&file), error));
    FM_TRY(fm_predictor_load(&rows, predictor, "test.csv", (fm_list){0}, true, error));

    size_t width;
    fm_reply reply;
    FM_TRY(fm_predictor_pose(&width, predictor, FM_ASK_VALUES, error));
    FM_TRY(fm_predictor_answer(&reply, predictor, &rows->test, 0, error));
    memset(answers, 0, sizeof answers);
    for (size_t i = 0; i < reply.rows * width; i++)
        answers[rows->test.labels[i / width]] += reply.values[i] * (double)i;
    return FM_OK;
}

static void describe_answers(fm_buffer *result, fm_status status)
{
    if (status != FM_OK)
        assert_ok(predict());
    fm_buffer_print(result, "%a %a %a", answers[0], answers[1], answers[2]);
}

TEST(reading)
{
    sweep((job){NULL, read_all, describe_reading});
}

TEST(simulating)
{
    sweep((job){remove_records, run_anew, describe_new_run});
}

TEST(resuming)
{
    simulate(settings);
    assert_ok(fm_file_read(&records, "runs.db", 1 << 30, &check_error));
    sweep((job){restore_records, extend, describe_longer_run});
}

TEST(exporting)
{
    simulate(settings);
    sweep((job){NULL, export_run, describe_export});
}

TEST(predicting)
{
    simulate(settings);
    assert_ok(export_run());
    sweep((job){NULL, predict, describe_answers});
}

/* Whether it got to its end before that allocation. */
static bool outlasts_jansson(const char *arguments, size_t nth)
{
    FM_OWNED(program) p = {0};
    setenv("LD_PRELOAD", FM_TEST_SCARCE_JSON, 1);
    setenv("FM_TEST_DOOMED", fm_phrase_of("%zu", nth).text, 1);
    program_start(&p, "%s", arguments);
    unsetenv("LD_PRELOAD");

    program_wait(&p);
    if (p.status != 0) {
        assert_contains(errors_of(&p), "fedmeme: out of memory\n");
        assert_int_equal(p.status, 1);
    }
    return p.status == 0;
}

TEST(the_program_ends_where_jansson_is_short_of_memory)
{
    FM_OWNED(fm_buffer) wanted = {0};
    settings = "";
    describe_new_run(&wanted, FM_FAILED);

    size_t failures = 0;
    for (bool is_through = false; !is_through; failures += !is_through) {
        FM_OWNED(fm_buffer) result = {0};
        remove_records();
        is_through = outlasts_jansson("sim small.json --threads 1", (size_t)1 << 2 * failures);
        describe_new_run(&result, is_through ? FM_OK : FM_FAILED);
        assert_string_equal(fm_buffer_text(&result), fm_buffer_text(&wanted));
    }
    assert_true(failures > 3);

    assert_false(outlasts_jansson("export 1 -o model", 1000));
    assert_false(fm_file_exists("model"));
    fedmeme(0, "export 1 -o model");
    assert_false(outlasts_jansson("predict model test.csv", 100));
}

int main(int count, char **arguments)
{
    if (count > 1)
        tries = strtoull(arguments[1], NULL, 10);
    if (count > 2)
        cmocka_set_test_filter(arguments[2]);
    scarcity_install();

    const struct CMUnitTest tests[] = {
        wooded(reading),   wooded(simulating), wooded(resuming),
        wooded(exporting), wooded(predicting),
    };
    settings = NETWORKS;
    int failures = cmocka_run_group_tests_name("networks", tests, NULL, NULL);
    settings = TREES;
    const struct CMUnitTest once[] = {wooded(the_program_ends_where_jansson_is_short_of_memory)};
    failures += cmocka_run_group_tests_name("trees", tests, NULL, NULL);
    return failures + cmocka_run_group_tests(once, NULL, NULL);
}
