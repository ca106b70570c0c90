#include "aggregator/run.h"

#include "aggregator/agreement.h"
#include "aggregator/best.h"
#include "aggregator/resume.h"
#include "algorithms/boost/boost.h"
#include "algorithms/idle_keys.h"
#include "algorithms/plugin.h"
#include "algorithms/route.h"
#include "base/file.h"
#include "data/doubts.h"
#include "records/queries.h"

#include <string.h>

static bool is_simulated(const fm_run *run)
{
    return strcmp(run->mode, FM_SIMULATED) == 0;
}

/* As far as the run has come. */
static fm_aggregator_context context_of(fm_run *run)
{
    return (fm_aggregator_context){run->setup,
                                   &run->state,
                                   &run->data->test,
                                   run->pool,
                                   .is_deployed = !is_simulated(run),
                                   .is_in_peer = strcmp(run->mode, FM_ON_PEER) == 0};
}

fm_status fm_run_take_over(fm_run *run, size_t number, fm_error *error)
{
    FM_TRY(fm_query_check_state(run->db, number, error));
    FM_TRY(fm_recorder_claim(&run->recorder, run->db, number, error));
    FM_TRY(fm_query_run(&run->resumed, run->db, number, error));
    run->finished = fm_json_count(run->resumed, "checkpoint_round");
    return fm_resume_check_run(run->resumed, run->mode, error);
}

static fm_status resume_by_number(fm_run *run, fm_error *error)
{
    const fm_run_request *request = &run->request;
    FM_TRY(fm_db_create(&run->db, request->db, FM_DB_EXISTING, error));
    FM_TRY(fm_run_take_over(run, request->resume, error));
    return fm_resume_experiment(&run->experiment, run->resumed, request->assignments, error);
}

static json_t *all_but_attendance(const fm_experiment *experiment, const void *context)
{
    (void)context;
    json_t *config = fm_experiment_write(experiment);
    json_object_del(config, "attendance");
    return config;
}

/* So that whoever restarts a daemon need not know whether it had begun. */
static fm_status resume_if_unfinished(fm_run *run, fm_error *error)
{
    size_t number;
    FM_OWNED(json_t) *unfinished = NULL;
    FM_OWNED(json_t) *wanted = all_but_attendance(run->experiment, NULL);
    FM_TRY(fm_query_unfinished_runs(&unfinished, run->db, error));
    FM_TRY(fm_resume_find(&number, unfinished, wanted, all_but_attendance, NULL, error));
    if (number > 0)
        return fm_run_take_over(run, number, error);

    FM_TRY(fm_query_unfinished_namesake(&number, run->db, run->experiment->name, error));
    if (number > 0)
        fm_buffer_print(&run->warnings,
                        "this is a new run: the experiment differs from that of run %zu, which has "
                        "not finished; --resume %zu goes on with that\n",
                        number, number);
    return FM_OK;
}

static fm_status resume_earlier(fm_run *run, fm_error *error)
{
    if (strcmp(run->mode, FM_DEPLOYED) != 0 || !fm_file_exists(run->request.db))
        return FM_OK;

    size_t namesake = 0;
    FM_TRY(fm_db_create(&run->db, run->request.db, FM_DB_CREATE, error));
    if (run->request.continues)
        FM_TRY(fm_query_namesake(&namesake, run->db, run->experiment->name, error));
    if (namesake == 0)
        return resume_if_unfinished(run, error);

    FM_OWNED(fm_experiment) *asked = FM_MOVE(run->experiment);
    FM_TRY(fm_run_take_over(run, namesake, error));
    return fm_resume_as_asked(&run->experiment, run->resumed, asked, error);
}

static fm_status check_test_set(const fm_run *run, fm_error *error)
{
    if (fm_schedule_watch(&run->experiment->lr) == FM_WATCH_TEST &&
        !fm_experiment_shows_memes(run->experiment, !is_simulated(run)))
        return FM_REFUSE(
            error,
            "lr.decay.on: under %s only a simulation has a global model to test; watch \"node\"",
            run->experiment->route.kind->name);
    if (run->data->test.rows > 0)
        return FM_OK;
    if (run->experiment->eval.node_test)
        return FM_REFUSE(error, "eval.node_test: there is no test set; name one with data.test");
    if (fm_schedule_watch(&run->experiment->lr) == FM_WATCH_TEST)
        return FM_REFUSE(error,
                         "lr.decay.on: there is no test set to watch; name one with data.test");
    return FM_OK;
}

static fm_status read_experiment(fm_run *run, fm_error *error)
{
    const fm_run_request *request = &run->request;
    if (request->experiment) {
        FM_TRY(
            fm_experiment_load(&run->experiment, request->experiment, request->assignments, error));
        return resume_earlier(run, error);
    }
    if (!request->config)
        return resume_by_number(run, error);

    FM_OWNED(json_t) *config = NULL;
    FM_TRY(fm_json_parse_text(&config, request->config, error));
    return fm_experiment_create(&run->experiment, config, NULL, error);
}

/* As when a run is extended past the end of its cosine, which stays where it first was. */
static void warn_of_idle_rounds(fm_run *run)
{
    const fm_schedule *schedule = &run->experiment->lr;
    const size_t last = run->experiment->rounds;
    if (schedule->base > 0 && last > schedule->warmup.rounds &&
        fm_schedule_rate(schedule, last - 1) == 0)
        fm_buffer_print(&run->warnings,
                        "lr.decay has brought the rate to 0 by round %zu, so the last rounds will "
                        "learn nothing\n",
                        last);
}

static fm_status warn(fm_run *run, fm_error *error)
{
    const fm_experiment *experiment = run->experiment;
    FM_TRY(fm_idle_keys_warn(&run->warnings, experiment, run->data, error));
    FM_TRY(fm_doubts_warn(&run->warnings, run->data, &experiment->data, error));
    if (fm_experiment_has_trees(experiment))
        fm_boost_warn(&run->warnings, experiment, &run->data->columns);
    warn_of_idle_rounds(run);
    if (fm_route_of(experiment)->warn)
        FM_TRY(fm_route_of(experiment)->warn(&run->warnings, experiment, error));

    if (experiment->rounds < experiment->rounds_asked)
        fm_buffer_print(&run->warnings, "privacy.budget ends the run after round %zu of %zu\n",
                        experiment->rounds, experiment->rounds_asked);
    if (fm_devices_are_set(&experiment->devices) && !is_simulated(run))
        fm_buffer_print(&run->warnings, "devices are for the simulator, and have no effect here\n");
    return FM_OK;
}

fm_status fm_run_load(fm_run *run, fm_error *error)
{
    const fm_run_request *request = &run->request;
    FM_TRY(read_experiment(run, error));

    run->threads = request->threads ? request->threads : fm_thread_processors();
    FM_TRY(fm_kernels_choose(&run->kernels, error));
    run->kernels_title = fm_kernels_title(&run->kernels);

    FM_TRY(fm_experiment_load_data(&run->data, run->experiment, error));
    const fm_aggregator_context context = context_of(run);
    FM_TRY(check_test_set(run, error));
    FM_TRY(fm_best_check(run->experiment, &context, error));
    FM_TRY(warn(run, error));
    return fm_data_hash(&run->data_digest, run->data, error);
}

fm_status fm_run_set_up(fm_run *run, fm_error *error)
{
    FM_TRY(fm_setup_create(&run->setup, run->experiment, fm_schema_of(run->data), run->kernels,
                           error));
    return fm_setup_read_starts(run->setup, &run->init_digest, error);
}

fm_status fm_run_describe(json_t **agreement, fm_run *run, fm_error *error)
{
    *agreement = run->resumed ? json_deep_copy(json_object_get(run->resumed, "data"))
                              : fm_agreement_begin(run->data, &run->experiment->data);
    fm_data_drop_training(run->data);
    return *agreement ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_run_set_up_as_agreed(fm_run *run, json_t *agreement, fm_error *error)
{
    FM_TRY(fm_data_relabel(run->data, agreement, error));
    if (run->data->classes < 2 && !run->data->regression)
        return FM_REFUSE(error, "the nodes hold fewer than two classes; list all in data.classes");
    return fm_run_set_up(run, error);
}

bool fm_run_has_rounds_left(const fm_run *run)
{
    return run->finished < run->experiment->rounds &&
           !fm_json_count(run->resumed, "out_of_patience");
}

/* A run whose extension is called off has no rounds left, and has yet to finish again. */
bool fm_run_has_work_left(const fm_run *run)
{
    return fm_run_has_rounds_left(run) ||
           strcmp(fm_json_string(run->resumed, "status"), "finished") != 0;
}

fm_status fm_run_record(fm_run *run, const json_t *data, fm_error *error)
{
    FM_OWNED(json_t) *config = fm_experiment_write(run->experiment);
    const fm_build_fact build = fm_plugin_build_fact(run->experiment);
    const fm_run_facts facts = {
        .name = run->experiment->name,
        .algorithm = run->experiment->algorithm.kind->name,
        .seed = run->experiment->seed,
        .config = config,
        .build = build.text,
        .kernels = run->kernels_title.text,
        .data = data,
        .data_sha256 = run->data_digest.hex,
        .init_sha256 = run->init_digest.hex,
        .mode = run->mode,
        .criterion = fm_experiment_criterion(run->experiment),
    };

    if (run->resumed) {
        FM_TRY(fm_resume_check_inputs(&run->warnings, run->resumed, &facts, error));
        return fm_run_has_work_left(run) ? fm_recorder_reopen(run->recorder, config, error) : FM_OK;
    }
    if (!run->db)
        FM_TRY(fm_db_create(&run->db, run->request.db, FM_DB_CREATE, error));
    return fm_recorder_create(&run->recorder, run->db, &facts, error);
}

fm_status fm_run_begin(fm_run *run, uint64_t stamp, fm_roster roster, fm_error *error)
{
    const size_t number = fm_recorder_run(run->recorder);
    FM_TRY(fm_pool_create(&run->pool, run->threads, error));
    FM_TRY(fm_recorder_load(run->recorder, &run->state, 0, error));

    FM_TRY_IN(fm_aggregator_create(&run->aggregator, stamp, roster, context_of(run), error), error,
              "run %zu", number);
    if (fm_aggregator_finished_rounds(run->aggregator) != run->finished)
        return FM_REFUSE(error, "the checkpoint of run %zu is missing from %s", number,
                         run->request.db);

    const fm_list annexes = fm_aggregator_annexes(run->aggregator);
    for (size_t i = 0; i < annexes.count; i++)
        FM_TRY(fm_recorder_load(run->recorder, (fm_state *)annexes.items + i, FM_FIRST_ANNEX + i,
                                error));
    return FM_OK;
}

void fm_run_log_warnings(const fm_run *run, fm_log log)
{
    for (fm_text_line line = {.rest = fm_buffer_text(&run->warnings)}; fm_text_next_line(&line);)
        fm_log_write(log, FM_WARNING, "warning", NULL, "%.*s", line.length, line.start);
}

void fm_run_cleanup(fm_run *run)
{
    fm_aggregator_destroy(run->aggregator);
    fm_state_cleanup(&run->state);
    fm_pool_destroy(run->pool);
    fm_buffer_cleanup(&run->warnings);
    fm_recorder_destroy(run->recorder);
    fm_db_destroy(run->db);
    fm_setup_destroy(run->setup);
    fm_data_destroy(run->data);
    json_decref(run->resumed);
    fm_experiment_destroy(run->experiment);
}
