#include "sim/sim.h"

#include "base/clock.h"
#include "base/file.h"
#include "data/survey.h"
#include "node/host.h"
#include "node/mailroom.h"
#include "records/queries.h"
#include "sim/budget.h"
#include "sim/ranks/briefing.h"
#include "sim/ranks/chief.h"
#include "sim/ranks/deputy.h"
#include "sim/ranks/locality.h"
#include "sim/shares.h"
#include "sim/world.h"

/* Seconds. The aggregator is silent only while it tests a model or saves a checkpoint. */
static const double CALL_TIMEOUT = 24 * 3600;

struct fm_sim {
    fm_run run;
    fm_partition *partition;
    fm_world *world;
    fm_sim_plan plan;
    double checkpoint_interval;
};

/* A trace is an input like the first weights, and a resume must find it unchanged as well. */
static fm_status open_world(fm_sim *sim, fm_error *error)
{
    FM_TRY(fm_world_create(&sim->world, sim->run.experiment, error));

    const fm_digest both[] = {sim->run.init_digest, fm_world_digest(sim->world)};
    return *both[1].hex ? fm_hash(&sim->run.init_digest, &(fm_bytes){both, sizeof both}, 1, error)
                        : FM_OK;
}

/* A run without a database, as on ranks other than 0, is never short of disk. */
static fm_status find_room(fm_room *room, const fm_run *run, fm_error *error)
{
    *room = (fm_room){fm_memory_limit(), SIZE_MAX};
    if (!run->request.db)
        return FM_OK;

    FM_OWNED(fm_buffer) folder = {0};
    FM_TRY(fm_file_folder(&folder, run->request.db, error));
    size_t spare = 0;
    if (run->db)
        FM_TRY(fm_query_spare_bytes(&spare, run->db, error));
    room->disk = fm_min(fm_file_room(folder.data), PTRDIFF_MAX) + spare;
    return FM_OK;
}

static fm_status make_plan(fm_sim *sim, const fm_sim_options *options, fm_error *error)
{
    fm_run *run = &sim->run;
    sim->plan = (fm_sim_plan){run, sim->partition, options->memory, .cluster = options->cluster};

    fm_room room;
    FM_TRY(find_room(&room, run, error));
    if (options->cluster)
        return fm_locality_fit(&sim->plan, &run->warnings, room, error);
    return fm_budget_fit(&sim->plan.memory, &run->warnings, fm_budget_of(&sim->plan), room, error);
}

fm_status fm_sim_prepare(fm_sim **out, const fm_sim_options *options, fm_error *error)
{
    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(FM_NEW(sim, 1, error));
    sim->checkpoint_interval = options->checkpoint_interval;

    fm_run *run = &sim->run;
    *run = (fm_run){options->run, .mode = FM_SIMULATED};
    if (options->cluster && run->request.threads == 0)
        run->request.threads = fm_locality_threads(options->cluster);
    FM_TRY(fm_run_load(run, error));
    FM_TRY(fm_partition_create(&sim->partition, run->data, &run->experiment->data,
                               run->experiment->nodes, run->experiment->seed, error));
    FM_TRY(fm_survey_settle(run->data, sim->partition, run->experiment->nodes,
                            run->experiment->data.standardize, error));
    if (run->experiment->plan.pools_rows)
        FM_TRY(fm_partition_pool(sim->partition, error));
    FM_TRY(fm_run_set_up(run, error));
    FM_TRY(open_world(sim, error));
    FM_TRY(make_plan(sim, options, error));

    *out = FM_MOVE(sim);
    return FM_OK;
}

fm_status fm_sim_create(fm_sim **out, const fm_sim_options *options, fm_error *error)
{
    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_prepare(&sim, options, error));

    fm_run *run = &sim->run;
    if (options->cluster)
        FM_TRY(fm_briefing_give(&sim->plan.threads, options->cluster, run, error));

    FM_OWNED(json_t) *data = fm_schema_write(run->data);
    FM_TRY(fm_run_record(run, data, error));
    FM_TRY(fm_shares_record(run, sim->partition, error));

    *out = FM_MOVE(sim);
    return FM_OK;
}

void fm_sim_destroy(fm_sim *sim)
{
    if (!sim)
        return;

    fm_slices_cleanup(&sim->plan.slices);
    fm_world_destroy(sim->world);
    fm_partition_destroy(sim->partition);
    fm_run_cleanup(&sim->run);
    fm_free(sim);
}

const fm_sim_plan *fm_sim_plan_of(const fm_sim *sim)
{
    return &sim->plan;
}

static size_t training_rows(const void *sim, size_t node)
{
    return fm_partition_size(((const fm_sim *)sim)->partition, node).train;
}

static bool is_online(const void *sim, size_t node, double now)
{
    return fm_world_is_online(((const fm_sim *)sim)->world, node, now);
}

static double arrival(const void *sim, fm_errand errand, double now)
{
    return fm_world_arrival(((const fm_sim *)sim)->world, errand, now);
}

/* Both ends of a run, in the order in which they are made. Must not be moved. */
typedef struct engine {
    fm_phrase url;
    const char *urls[1];
    fm_port *port;
    fm_store *store;
    fm_mailroom *mailroom;
    fm_host *host;
    fm_chief *chief; /* in a cluster, in place of all the above */
    fm_server server;
} engine;

static void engine_cleanup(engine *e)
{
    fm_server_cleanup(&e->server);
    fm_chief_destroy(e->chief);
    fm_host_destroy(e->host);
    fm_mailroom_destroy(e->mailroom);
    fm_store_destroy(e->store);
    fm_port_destroy(e->port);
}

static fm_status start_host(engine *e, fm_sim *sim, fm_error *error)
{
    fm_run *run = &sim->run;
    const size_t number = fm_recorder_run(run->recorder);
    const size_t parties = fm_experiment_parties(run->experiment);

    e->url = fm_phrase_of("inproc://fedmeme-%p", (const void *)sim);
    e->urls[0] = e->url.text;
    FM_TRY(fm_port_create(&e->port, &(fm_port_options){.urls = {1, e->urls}}, error));
    FM_TRY(fm_store_create(&e->store, fm_shelf_of(run->recorder), sim->plan.memory, error));
    FM_TRY(fm_mailroom_create(&e->mailroom, e->store, run->experiment->nodes, error));

    const fm_host_options options = {
        .messenger = {.options = {e->url.text, .timeout = CALL_TIMEOUT},
                      .courier = {{{1, parties}, .run = number},
                                  SIZE_MAX,
                                  .largest_answer = SIZE_MAX}},
        .threads = fm_min(run->threads, parties),
        .setup = run->setup,
        .partition = sim->partition,
        .test = &run->data->test,
        .store = e->store,
        .post = fm_mailroom_post(e->mailroom),
    };
    return fm_host_create(&e->host, &options, error);
}

static fm_status check_nodes(void *e, fm_error *error)
{
    fm_host_news news;
    return fm_host_check(&news, ((engine *)e)->host, error);
}

static fm_status save_nodes(void *e, fm_error *error)
{
    return fm_store_save(((engine *)e)->store, error);
}

static size_t unsaved_bytes(void *e)
{
    return fm_store_unsaved_bytes(((engine *)e)->store);
}

static fm_status run_engine(double *seconds, fm_sim *sim, fm_watcher watcher, fm_error *error)
{
    const fm_roster roster = fm_devices_are_set(&sim->run.experiment->devices)
                                 ? (fm_roster){sim, training_rows, is_online, .arrival = arrival}
                                 : (fm_roster){sim, .rows = training_rows};
    FM_TRY(fm_run_begin(&sim->run, fm_recorder_run(sim->run.recorder), roster, error));

    FM_OWNED(engine) e = {0};
    FM_TRY(sim->plan.cluster ? fm_chief_create(&e.chief, &sim->plan, error)
                             : start_host(&e, sim, error));

    /* The nodes live and die with the server, so their state is part of its checkpoints. */
    e.server = (fm_server){
        .board = {.aggregator = sim->run.aggregator},
        .port = e.port,
        .recorder = sim->run.recorder,
        .state = &sim->run.state,
        .checkpoint_interval = sim->checkpoint_interval,
        .keeper = e.chief ? fm_chief_keeper(e.chief)
                          : (fm_keeper){check_nodes, save_nodes, unsaved_bytes, &e},
        .watcher = watcher,
    };
    fm_server_open(&e.server);

    const double began = fm_clock_now();
    fm_status status = fm_server_run(&e.server, sim->run.experiment->rounds, error);
    if (status == FM_OK)
        status = fm_server_finish(&e.server, error);
    *seconds = fm_clock_now() - began;
    return status;
}

fm_status fm_sim_run(double *seconds, fm_sim *sim, fm_watcher watcher, fm_error *error)
{
    *seconds = 0;
    if (!fm_run_has_work_left(&sim->run))
        return FM_OK;

    const fm_status status = run_engine(seconds, sim, watcher, error);
    if (status != FM_OK)
        fm_recorder_abandon(sim->run.recorder, status, error);
    return status;
}

static fm_status follow(fm_sim_options options, fm_error *error)
{
    fm_cluster *cluster = options.cluster;
    FM_OWNED(fm_packet) *brief = NULL;

    options.run = (fm_run_request){.threads = options.run.threads};
    FM_TRY(fm_briefing_hear(&options.run.config, &brief, cluster, error));

    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_prepare(&sim, &options, error));
    FM_TRY(fm_briefing_answer(cluster, brief, &sim->run, error));

    fm_deputy_serve(&sim->plan);
    return FM_OK;
}

void fm_sim_follow(const fm_sim_options *options)
{
    fm_error error;
    fm_cluster_fail(options->cluster, follow(*options, &error), &error);
}
