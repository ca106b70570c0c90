#include "sim/sim.h"

#include "base/build.h"
#include "base/clock.h"
#include "base/file.h"
#include "node/host.h"
#include "records/queries.h"
#include "sim/budget.h"
#include "sim/resume.h"

#include <string.h>

struct fm_sim {
    fm_sim_options options;
    fm_sim_plan plan;
    fm_buffer warnings;
    fm_phrase kernels;

    fm_experiment *experiment;
    fm_data *data;
    fm_partition *partition;
    fm_setup *setup;
    fm_digest data_digest;
    fm_digest init_digest;

    fm_db *db;
    fm_recorder *recorder;
    json_t *resumed; /* the run as it was found; NULL for a new one */
};

static fm_status find_resumed(fm_sim *sim, fm_error *error)
{
    const fm_sim_options *options = &sim->options;
    FM_TRY(fm_db_create(&sim->db, options->db, FM_DB_EXISTING, error));
    FM_TRY(fm_recorder_claim(&sim->recorder, sim->db, options->resume, error));
    FM_TRY(fm_query_run(&sim->resumed, sim->db, options->resume, error));

    sim->plan.finished = fm_json_count(sim->resumed, "checkpoint_round");
    return fm_resume_experiment(&sim->experiment, sim->resumed, options->assignments, error);
}

static fm_status check_test_set(const fm_sim *sim, fm_error *error)
{
    if (sim->data->test.rows > 0)
        return FM_OK;
    if (sim->experiment->eval.node_test)
        return FM_REFUSE(error, "eval.node_test: there is no test set; name one with data.test");
    if (fm_schedule_watch(&sim->experiment->lr) == FM_WATCH_TEST)
        return FM_REFUSE(error,
                         "lr.decay.on: there is no test set to watch; name one with data.test");
    return FM_OK;
}

static fm_status load_inputs(fm_sim *sim, fm_error *error)
{
    const fm_experiment *experiment = sim->experiment;
    fm_kernels kernels;
    FM_TRY(fm_kernels_choose(&kernels, error));
    sim->kernels = fm_kernels_title(&kernels);

    FM_TRY(fm_data_load(&sim->data, &experiment->data, error));
    FM_TRY(check_test_set(sim, error));
    FM_TRY(fm_data_hash(&sim->data_digest, sim->data, error));
    FM_TRY(fm_partition_create(&sim->partition, sim->data, &experiment->data, experiment->nodes,
                               experiment->seed, error));

    FM_TRY(fm_setup_create(&sim->setup, experiment, fm_schema_of(sim->data), kernels, error));
    return fm_setup_read_starts(sim->setup, &sim->init_digest, error);
}

static fm_status make_plan(fm_sim *sim, fm_error *error)
{
    fm_sim_plan *plan = &sim->plan;
    plan->threads = sim->options.threads ? sim->options.threads : fm_thread_processors();
    plan->memory = sim->options.memory;
    plan->kernels = sim->kernels.text;
    plan->setup = sim->setup;
    plan->data = sim->data;
    plan->partition = sim->partition;

    FM_OWNED(fm_buffer) folder = {0};
    FM_TRY(fm_file_folder(&folder, sim->options.db, error));
    size_t spare = 0;
    if (sim->db)
        FM_TRY(fm_query_spare_bytes(&spare, sim->db, error));

    const fm_room room = {fm_memory_limit(),
                          fm_min(fm_file_room(folder.data), PTRDIFF_MAX) + spare};
    return fm_budget_fit(&plan->memory, &sim->warnings, fm_budget_of(plan), room, error);
}

/* A run whose extension is called off has no rounds left, and has yet to finish again. */
static bool has_work_left(const fm_sim *sim)
{
    return sim->plan.finished < sim->experiment->rounds ||
           strcmp(fm_json_string(sim->resumed, "status"), "finished") != 0;
}

/* As when a run is extended past the end of its cosine, which stays where it first was. */
static void warn_of_idle_rounds(fm_sim *sim)
{
    const fm_schedule *schedule = &sim->experiment->lr;
    const size_t last = sim->experiment->rounds;
    if (schedule->base > 0 && last > schedule->warmup.rounds &&
        fm_schedule_rate(schedule, last - 1) == 0)
        fm_buffer_print(&sim->warnings,
                        "lr.decay has brought the rate to 0 by round %zu, so the last rounds will "
                        "learn nothing\n",
                        last);
}

static fm_status open_run(fm_sim *sim, fm_error *error)
{
    FM_OWNED(json_t) *config = fm_experiment_write(sim->experiment);
    FM_OWNED(json_t) *schema = fm_schema_write(sim->data);
    const fm_run_facts facts = {
        .name = sim->experiment->name,
        .algorithm = sim->experiment->algorithm.kind->name,
        .seed = sim->experiment->seed,
        .config = config,
        .build = fm_build,
        .kernels = sim->kernels.text,
        .data = schema,
        .data_sha256 = sim->data_digest.hex,
        .init_sha256 = sim->init_digest.hex,
    };

    if (sim->resumed) {
        FM_TRY(fm_resume_check(&sim->warnings, sim->resumed, &facts, error));
        return has_work_left(sim) ? fm_recorder_reopen(sim->recorder, config, error) : FM_OK;
    }
    FM_TRY(fm_db_create(&sim->db, sim->options.db, FM_DB_CREATE, error));
    return fm_recorder_create(&sim->recorder, sim->db, &facts, error);
}

fm_status fm_sim_create(fm_sim **out, const fm_sim_options *options, fm_error *error)
{
    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(FM_NEW(sim, 1, error));
    sim->options = *options;

    if (options->experiment)
        FM_TRY(
            fm_experiment_load(&sim->experiment, options->experiment, options->assignments, error));
    else
        FM_TRY(find_resumed(sim, error));

    FM_TRY(load_inputs(sim, error));
    FM_TRY(make_plan(sim, error));
    FM_TRY(open_run(sim, error));
    warn_of_idle_rounds(sim);

    sim->plan.run = fm_recorder_run(sim->recorder);
    sim->plan.db = sim->db;
    sim->plan.warnings = fm_buffer_text(&sim->warnings);
    *out = FM_MOVE(sim);
    return FM_OK;
}

void fm_sim_destroy(fm_sim *sim)
{
    if (!sim)
        return;

    json_decref(sim->resumed);
    fm_recorder_destroy(sim->recorder);
    fm_db_destroy(sim->db);
    fm_setup_destroy(sim->setup);
    fm_partition_destroy(sim->partition);
    fm_data_destroy(sim->data);
    fm_experiment_destroy(sim->experiment);
    fm_buffer_cleanup(&sim->warnings);
    fm_free(sim);
}

const fm_sim_plan *fm_sim_plan_of(const fm_sim *sim)
{
    return &sim->plan;
}

/* Both sides of a run, in the order in which they are made. */
typedef struct engine {
    fm_pool *pool;
    fm_state state;
    fm_aggregator *aggregator;
    fm_port *port;
    fm_store *store;
    fm_host *host;
} engine;

static void engine_cleanup(engine *e)
{
    fm_host_destroy(e->host);
    fm_store_destroy(e->store);
    fm_port_destroy(e->port);
    fm_aggregator_destroy(e->aggregator);
    fm_state_cleanup(&e->state);
    fm_pool_destroy(e->pool);
}

static size_t training_rows(const void *partition, size_t node)
{
    return fm_partition_size(partition, node).train;
}

static fm_status start_engine(engine *e, const fm_sim *sim, fm_error *error)
{
    const fm_phrase url = fm_phrase_of("inproc://fedmeme-%p", (const void *)sim);

    FM_TRY(fm_pool_create(&e->pool, sim->plan.threads, error));
    FM_TRY(fm_recorder_load(sim->recorder, &e->state, 0, error));
    FM_TRY(fm_aggregator_create(
        &e->aggregator, sim->plan.run, (fm_roster){training_rows, sim->partition},
        (fm_aggregator_context){sim->setup, &e->state, &sim->data->test, e->pool}, error));
    if (fm_aggregator_finished_rounds(e->aggregator) != sim->plan.finished)
        return FM_REFUSE(error, "the checkpoint of run %zu is missing from %s", sim->plan.run,
                         sim->options.db);
    FM_TRY(fm_port_create(&e->port, &(fm_port_options){.urls = {1, (const char *[]){url.text}}}, error));

    FM_TRY(fm_store_create(&e->store, sim->recorder, sim->plan.memory, error));
    const fm_host_options options = {
        .url = url.text,
        .threads = fm_min(sim->plan.threads, sim->experiment->nodes),
        .served = {1, sim->experiment->nodes},
        .setup = sim->setup,
        .partition = sim->partition,
        .test = &sim->data->test,
        .store = e->store,
    };
    return fm_host_create(&e->host, &options, error);
}

static fm_status check_nodes(void *e, fm_error *error)
{
    return fm_host_check(((engine *)e)->host, error);
}

static size_t unsaved_bytes(void *e)
{
    return fm_store_unsaved_bytes(((engine *)e)->store);
}

static fm_status save_nodes(void *e, fm_error *error)
{
    return fm_store_save(((engine *)e)->store, error);
}

static fm_status run_engine(double *seconds, const fm_sim *sim, fm_watcher watcher, fm_error *error)
{
    FM_OWNED(engine) e = {0};
    FM_TRY(start_engine(&e, sim, error));

    const fm_server server = {
        .aggregator = e.aggregator,
        .state = &e.state,
        .rounds = sim->experiment->rounds,
        .port = e.port,
        .recorder = sim->recorder,
        .checkpoint_interval = sim->options.checkpoint_interval,
        .lodgers = {check_nodes, unsaved_bytes, save_nodes, &e},
        .watcher = watcher,
    };

    const double began = fm_clock_now();
    const fm_status status = fm_server_run(&server, error);
    *seconds = fm_clock_now() - began;
    return status;
}

fm_status fm_sim_run(double *seconds, fm_sim *sim, fm_watcher watcher, fm_error *error)
{
    *seconds = 0;
    if (!has_work_left(sim))
        return FM_OK;

    const fm_status status = run_engine(seconds, sim, watcher, error);
    if (status != FM_OK)
        fm_recorder_abandon(sim->recorder, status, error);
    return status;
}
