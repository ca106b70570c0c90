#include "library/c_locale.h"
#include "sim/export.h"
#include "sim/sim.h"

#include <fedmeme/simulation.h>

static const double CHECKPOINTS_BY_COST = -1;

enum {
    MOST_THREADS = 1024
};

struct fm_simulation {
    fm_sim *sim;
    const fm_run *run;
    void (*on_round)(fm_simulation *simulation, const fm_round_result *result, void *context);
    void *context;
    atomic_int stop;
    bool has_run;

    fm_run_result result;
    json_t *record; /* which the result points into */
    fm_arena arena;
};

FM_DEFINE_CLEANUP(fm_simulation, fm_simulation_destroy)

/* When the struct grows, the sizes that it once had stay good, and what they lack is zero. */
static fm_status check_options(const fm_simulation_options *options, fm_error *error)
{
    if (options->size != sizeof *options)
        return FM_REFUSE(error,
                         "the options' size is %zu, and this libfedmeme knows %zu; set it to "
                         "sizeof(fm_simulation_options), or if it is that, upgrade the library",
                         options->size, sizeof *options);
    if (!options->experiment == !options->resume)
        return FM_REFUSE(error, "the options need either an experiment or a run to resume");
    if (options->threads > MOST_THREADS)
        return FM_REFUSE(error, "the options may ask for at most %d threads, not %zu", MOST_THREADS,
                         options->threads);
    return FM_OK;
}

static fm_status copy_request(fm_run_request *request, const fm_simulation_options *options,
                              fm_arena *arena, fm_error *error)
{
    size_t count = 0;
    while (options->assignments && options->assignments[count])
        count++;

    const char **copies;
    FM_TRY(FM_ARENA_NEW(copies, count, arena, error));
    for (size_t i = 0; i < count; i++)
        FM_TRY(fm_arena_copy_text(&copies[i], arena, options->assignments[i], error));

    *request = (fm_run_request){
        .resume = options->resume, .assignments = {count, copies}, .threads = options->threads};
    if (options->experiment)
        FM_TRY(fm_arena_copy_text(&request->experiment, arena, options->experiment, error));
    return fm_arena_copy_text(&request->db, arena, options->db ? options->db : "runs.db", error);
}

static fm_status read_result(fm_simulation *simulation, double seconds, fm_error *error)
{
    const fm_run *run = simulation->run;
    FM_OWNED(json_t) *record = NULL;
    FM_TRY(fm_query_run(&record, run->db, fm_recorder_run(run->recorder), error));

    simulation->result = (fm_run_result){
        .run = fm_json_count(record, "run"),
        .rounds = fm_json_count(record, "rounds"),
        .seconds = seconds,
        .virtual_seconds = fm_json_real(record, "virtual_seconds"),
        .global_accuracy = fm_json_real(record, "global_accuracy"),
        .local_accuracy = fm_json_real(record, "local_accuracy"),
        .global_rmse = fm_json_real(record, "global_rmse"),
        .local_rmse = fm_json_real(record, "local_rmse"),
        .global_auc = fm_json_real(record, "global_auc"),
        .local_auc = fm_json_real(record, "local_auc"),
        .global_ndcg = fm_json_real(record, "global_ndcg"),
        .local_ndcg = fm_json_real(record, "local_ndcg"),
        .epsilon = fm_json_real(record, "epsilon"),
        .model_sha256 = fm_json_string(record, "model_sha256"),
        .warnings = fm_buffer_text(&run->warnings),
    };
    json_decref(simulation->record);
    simulation->record = FM_MOVE(record);
    return FM_OK;
}

fm_status fm_simulation_create(fm_simulation **out, const fm_simulation_options *options,
                               fm_error *error)
{
    FM_IN_C_LOCALE();
    FM_OWNED(fm_simulation) *simulation = NULL;
    FM_TRY(check_options(options, error));
    FM_TRY(FM_NEW(simulation, 1, error));
    simulation->on_round = options->on_round;
    simulation->context = options->context;

    fm_sim_options inner = {.memory = options->memory, .checkpoint_interval = CHECKPOINTS_BY_COST};
    FM_TRY(copy_request(&inner.run, options, &simulation->arena, error));
    FM_TRY(fm_sim_create(&simulation->sim, &inner, error));
    simulation->run = fm_sim_plan_of(simulation->sim)->run;
    FM_TRY(read_result(simulation, 0, error));

    *out = FM_MOVE(simulation);
    return FM_OK;
}

void fm_simulation_destroy(fm_simulation *simulation)
{
    if (!simulation)
        return;

    fm_sim_destroy(simulation->sim);
    json_decref(simulation->record);
    fm_arena_cleanup(&simulation->arena);
    fm_free(simulation);
}

static void tell_round(void *context, const fm_round_report *report)
{
    fm_simulation *simulation = context;
    const fm_experiment *experiment = simulation->run->experiment;
    const fm_role trained = experiment->plan.local != FM_NO_LOCAL ? FM_LOCAL : FM_MEME;
    const fm_score global = fm_round_pool(report, FM_GLOBAL, FM_TEST);
    const fm_score local = fm_round_pool(report, fm_experiment_own_role(experiment), FM_HOLDOUT);

    const fm_round_result result = {
        .round = report->round,
        .rounds = experiment->rounds,
        .participants = report->participants,
        .rejections = report->rejection_count,
        .seconds = report->seconds,
        .train_loss = fm_round_pool(report, trained, FM_TRAIN).loss,
        .global_accuracy = global.accuracy,
        .local_accuracy = local.accuracy,
        .global_rmse = fm_score_rmse(global),
        .local_rmse = fm_score_rmse(local),
        .global_auc = global.auc,
        .local_auc = local.auc,
        .global_ndcg = global.ndcg,
        .local_ndcg = local.ndcg,
        .epsilon = fm_privacy_is_on(&experiment->privacy) ? report->epsilon : NAN,
    };
    simulation->on_round(simulation, &result, simulation->context);
}

fm_status fm_simulation_run(fm_simulation *simulation, fm_error *error)
{
    if (simulation->has_run)
        return FM_REFUSE(error, "a simulation runs once; create another that resumes run %zu",
                         simulation->result.run);
    simulation->has_run = true;

    double seconds;
    const fm_watcher watcher = {.round = simulation->on_round ? tell_round : NULL,
                                .context = simulation,
                                .stop = &simulation->stop};
    const fm_status outcome = fm_sim_run(&seconds, simulation->sim, watcher, error);

    /* Why the run failed matters more than why its result cannot be read. */
    fm_error unread;
    const fm_status status = read_result(simulation, seconds, outcome == FM_OK ? error : &unread);
    return outcome == FM_OK ? status : outcome;
}

void fm_simulation_stop(fm_simulation *simulation)
{
    int going = FM_GO_ON;
    if (!atomic_compare_exchange_strong(&simulation->stop, &going, FM_STOP_SOON))
        simulation->stop = FM_STOP_NOW;
}

const fm_run_result *fm_simulation_result(const fm_simulation *simulation)
{
    return &simulation->result;
}

fm_status fm_simulation_export(fm_simulation *simulation, size_t node, bool best, const char *path,
                               fm_error *error)
{
    FM_IN_C_LOCALE();
    fm_db *db = simulation->run->db;
    FM_OWNED(fm_export) model = {0};
    FM_TRY(fm_export_open(&model, db,
                          (fm_export_request){simulation->result.run, node, .best = best}, error));
    return fm_export_write(&model, db, path, error);
}
