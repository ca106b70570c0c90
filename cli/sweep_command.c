#include "aggregator/resume.h"
#include "base/file.h"
#include "cli/comparison.h"
#include "cli/grid.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "cli/signals.h"
#include "records/edits.h"
#include "sim/sim.h"

#include <string.h>

typedef struct point {
    json_t *settings; /* borrowed from the grid */
    fm_list assignments;
    fm_run_identity
        identity; /* as it was checked: the file may be edited while the sweep goes on */
    size_t run;   /* 0 until it has one */
    bool failed;
} point;

typedef struct sweep {
    const fm_arguments *arguments;
    json_t *grid;
    size_t count;
    point *points;
    fm_buffer told; /* the warnings so far */
    fm_arena arena;
} sweep;

static void sweep_cleanup(sweep *s)
{
    json_decref(s->grid);
    fm_buffer_cleanup(&s->told);
    fm_arena_cleanup(&s->arena);
}

typedef enum stage {
    NEW,
    BEGUN,
    FINISHED,
    DIVERGED,
    ELSEWHERE,
} stage;

static const char *const stage_names[] = {"new", "to be resumed", "already finished",
                                          "already diverged", "running in another process"};

static fm_sim_options options_of(const fm_arguments *arguments)
{
    return (fm_sim_options){{.db = arguments->db, .threads = arguments->threads},
                            arguments->memory,
                            .checkpoint_interval = arguments->checkpoint_every};
}

static bool has_told(const sweep *s, fm_text_line line)
{
    for (fm_text_line told = {.rest = fm_buffer_text(&s->told)}; fm_text_next_line(&told);)
        if (told.length == line.length && memcmp(told.start, line.start, (size_t)line.length) == 0)
            return true;
    return false;
}

/* Each only at the first point that has it. */
static void warn(sweep *s, const point *p, const fm_run *run)
{
    FM_OWNED(fm_buffer) name = {0};
    fm_grid_describe(&name, p->settings);
    for (fm_text_line line = {.rest = fm_buffer_text(&run->warnings)}; fm_text_next_line(&line);) {
        if (has_told(s, line))
            continue;
        fm_print_fact(stderr, "warning", "at %s: %.*s", fm_buffer_text(&name), line.length,
                      line.start);
        fm_buffer_print(&s->told, "%.*s\n", line.length, line.start);
    }
}

static fm_status check_settings(sweep *s, point *p, fm_error *error)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(fm_grid_assignments(&p->assignments, p->settings, s->arguments->set, &s->arena, error));
    return fm_experiment_load(&experiment, s->arguments->operand, p->assignments, error);
}

static fm_status check_with_data(sweep *s, point *p, fm_error *error)
{
    fm_sim_options options = options_of(s->arguments);
    options.run.experiment = s->arguments->operand;
    options.run.assignments = p->assignments;

    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_prepare(&sim, &options, error));
    const fm_run *run = fm_sim_plan_of(sim)->run;
    warn(s, p, run);
    FM_TRY(fm_result_check_target(s->arguments, fm_experiment_criterion(run->experiment), error));

    FM_OWNED(json_t) *config = fm_experiment_write(run->experiment);
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, config);
    FM_TRY(fm_buffer_check(&text, error));

    p->identity = (fm_run_identity){.data = run->data_digest,
                                    .init = run->init_digest,
                                    .plugin = fm_algorithm_plugin(run->experiment)};
    return fm_arena_copy_text(&p->identity.config, &s->arena, fm_buffer_text(&text), error);
}

static fm_status check_all(sweep *s, fm_status (*check)(sweep *, point *, fm_error *),
                           fm_error *error)
{
    for (size_t i = 0; i < s->count; i++) {
        FM_OWNED(fm_buffer) name = {0};
        fm_grid_describe(&name, s->points[i].settings);
        FM_TRY_IN(check(s, &s->points[i], error), error, "at %.200s", fm_buffer_text(&name));
    }
    return FM_OK;
}

static fm_status plan(sweep *s, fm_error *error)
{
    FM_TRY(fm_grid_expand(&s->grid, s->arguments, error));
    s->count = json_array_size(s->grid);
    FM_TRY(FM_ARENA_NEW(s->points, s->count, &s->arena, error));
    for (size_t i = 0; i < s->count; i++)
        s->points[i].settings = json_array_get(s->grid, i);

    /* The first pass is quick, so that a slip in the last value shows at once. */
    FM_TRY(check_all(s, check_settings, error));
    fprintf(stderr, "Checking %s.\n", fm_text_amount(s->count, "run").text);
    return check_all(s, check_with_data, error);
}

static json_t *whole_config(const fm_experiment *experiment, const void *context)
{
    (void)context;
    return fm_experiment_write(experiment);
}

/* The simulation of that point that has got furthest, or 0. */
static fm_status find_twin(size_t *run, const point *p, fm_db *db, fm_error *error)
{
    FM_OWNED(json_t) *candidates = NULL;
    FM_OWNED(json_t) *wanted = NULL;
    FM_TRY(fm_query_twin_runs(&candidates, db, p->identity, error));
    FM_TRY(fm_json_parse_text(&wanted, p->identity.config, error));
    return fm_resume_find(run, candidates, wanted, whole_config, NULL, error);
}

/* A run that failed without diverging, as on a full disk, gets another try. */
static fm_status find_run(stage *found, point *p, fm_db *db, fm_error *error)
{
    *found = NEW;
    FM_TRY(find_twin(&p->run, p, db, error));
    if (p->run == 0)
        return FM_OK;

    FM_OWNED(json_t) *run = NULL;
    FM_TRY(fm_query_run(&run, db, p->run, error));
    const char *status = fm_json_string(run, "status");
    *found = strcmp(status, "finished") == 0  ? FINISHED
             : strcmp(status, "running") == 0 ? ELSEWHERE
             : fm_json_count(run, "diverged") ? DIVERGED
                                              : BEGUN;
    return FM_OK;
}

static void announce(FILE *stream, const sweep *s, const point *p, stage found)
{
    FM_OWNED(fm_buffer) name = {0};
    fm_grid_describe(&name, p->settings);

    fprintf(stream, "[%zu/%zu] ", (size_t)(p - s->points) + 1, s->count);
    fm_print_plain(stream, fm_buffer_text(&name));
    fprintf(stream, ": %s%s\n", p->run > 0 ? fm_phrase_of("run %zu, ", p->run).text : "",
            stage_names[found]);
}

/* `*sim` stays NULL if there is nothing to do. Sweeps take turns here, so they can share a grid. */
static fm_status take_up(fm_sim **sim, stage *found, const sweep *s, point *p, fm_db *db,
                         fm_error *error)
{
    FM_OWNED(fm_claim) turn = {0};
    FM_TRY(fm_db_take_turn(&turn, db, error));
    FM_TRY(find_run(found, p, db, error));
    if (*found != NEW && *found != BEGUN)
        return FM_OK;

    fm_sim_options options = options_of(s->arguments);
    options.run.resume = p->run;
    options.run.config = *found == NEW ? p->identity.config : NULL;
    FM_TRY(fm_sim_create(sim, &options, error));
    p->run = fm_recorder_run(fm_sim_plan_of(*sim)->run->recorder);
    return FM_OK;
}

static fm_status simulate(fm_sim *sim, const atomic_int *stop, fm_error *error)
{
    const fm_run *run = fm_sim_plan_of(sim)->run;
    fm_progress progress;
    const fm_watcher watcher = fm_progress_watch(&progress, run, stop);
    progress.bar_only = true;

    double seconds;
    const fm_status outcome = fm_sim_run(&seconds, sim, watcher, error);
    fm_progress_clear(&progress);
    FM_TRY(outcome);

    FM_OWNED(json_t) *record = NULL;
    FM_TRY(fm_query_run(&record, run->db, fm_recorder_run(run->recorder), error));
    fm_results_print_scores(stderr, record);
    return FM_OK;
}

/* A run that was there before keeps its own note. */
static fm_status annotate(fm_db *db, size_t run, stage found, const fm_arguments *arguments,
                          fm_error *error)
{
    const fm_annotation annotation = {found == NEW ? arguments->note : NULL,
                                      .tags = arguments->add_tag};
    return fm_edit_annotate(db, &run, 1, annotation, error);
}

/* Fails only if no other point could do better. The database is opened anew to find dead runs. */
static fm_status visit(sweep *s, point *p, const atomic_int *stop, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_TRY(fm_db_create(&db, s->arguments->db, FM_DB_CREATE, error));

    stage found = NEW;
    FM_OWNED(fm_sim) *sim = NULL;
    fm_status status = take_up(&sim, &found, s, p, db, error);
    announce(stderr, s, p, found);
    if (status == FM_OK)
        status = annotate(db, p->run, found, s->arguments, error);
    if (status == FM_OK && sim) {
        warn(s, p, fm_sim_plan_of(sim)->run);
        status = simulate(sim, stop, error);
    }
    if (status == FM_STOPPED)
        return status;

    p->failed = status != FM_OK || found == DIVERGED;
    if (status != FM_OK)
        fm_print_fact(stderr, "failed", "%s", error->message);
    return FM_OK;
}

static fm_status add_row(json_t *rows, const sweep *s, const point *p, fm_db *db, fm_error *error)
{
    /* Another process may have begun it, or its run may have been removed. */
    size_t twin;
    FM_TRY(find_twin(&twin, p, db, error));

    FM_OWNED(json_t) *run = NULL;
    const size_t number = twin > 0 ? twin : p->run;
    if (number > 0 && fm_query_run(&run, db, number, error) == FM_FAILED)
        return FM_FAILED;

    FM_OWNED(json_t) *settings = json_copy(p->settings);
    json_object_del(settings, "seed");
    FM_TRY(fm_result_add(rows, db, run, settings, s->arguments, error));

    /* The records do not know of a run that could not be begun or resumed. */
    json_t *row = json_array_get(rows, json_array_size(rows) - 1);
    if (p->failed && json_object_set_new(row, "status", json_string("failed")) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status print_summary(const sweep *s, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_TRY(fm_db_create(&db, s->arguments->db, FM_DB_READING, error));

    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0; i < s->count; i++)
        FM_TRY(add_row(rows, s, &s->points[i], db, error));

    fprintf(stderr, "\n");
    return fm_comparison_print_means(rows, s->arguments, error);
}

static fm_status visit_all(sweep *s, fm_error *error)
{
    const atomic_int *stop = fm_signals_catch();
    size_t failures = 0;
    bool stopped = false;
    for (size_t i = 0; i < s->count && !stopped; i++) {
        const fm_status status = visit(s, &s->points[i], stop, error);
        if (status != FM_STOPPED)
            FM_TRY(status);
        failures += s->points[i].failed;
        stopped = status == FM_STOPPED || (*stop != FM_GO_ON && i + 1 < s->count);
    }

    FM_TRY(print_summary(s, error));
    if (stopped) {
        fm_error_set(error, "stopped; to go on, give the same command again");
        return FM_STOPPED;
    }
    if (failures > 0)
        return FM_FAIL(error, "%zu of %s failed, and the means leave out what failed", failures,
                       fm_text_amount(s->count, "run").text);
    return FM_OK;
}

static fm_status list_points(const sweep *s, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    if (fm_file_exists(s->arguments->db))
        FM_TRY(fm_db_create(&db, s->arguments->db, FM_DB_READING, error));

    for (size_t i = 0; i < s->count; i++) {
        stage found = NEW;
        if (db)
            FM_TRY(find_run(&found, &s->points[i], db, error));
        announce(stdout, s, &s->points[i], found);
    }
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    if (arguments->dry_run && fm_arguments_style(arguments) != FM_STYLE_TABLE)
        return FM_REFUSE(error, "--format and --json are for the results, and --dry-run has none");

    FM_OWNED(sweep) s = {.arguments = arguments};
    FM_TRY(plan(&s, error));
    return arguments->dry_run ? list_points(&s, error) : visit_all(&s, error);
}

static const fm_flag vary_flag = {
    "--vary", .value = "KEY=VALUES", STORED_IN(vary, another), .repeats = true,
    .help = "values for a key, written as for --set, with commas between them; may repeat"};

static const fm_flag seeds_flag = {
    "--seeds", .value = "SEEDS", STORED_IN(seeds, text),
    .help = "numbers and ranges, such as 1-5; by default the experiment's own seed"};

const fm_command fm_command_sweep = {
    .name = "sweep",
    .operand = "EXPERIMENT",
    .summary = "run an experiment over a grid of settings and seeds",
    .details =
        "Runs EXPERIMENT with every combination of the values of --vary, once for each seed, and "
        "prints each setting's mean and standard deviation. For keys that change together, leave "
        "out KEY= and give objects of keys and values.\n\n"
        "Every combination is checked before the first runs. One that the database has finished "
        "is skipped, one that was interrupted is resumed, and one that fails does not stop the "
        "rest. So after Ctrl-C, or with more values, give the same command again.",
    .examples =
        "  fedmeme sweep demo.json --vary algorithm=fml,fedavg,local --seeds 1-3\n"
        "  fedmeme sweep demo.json --vary lr.base=0.01,0.1 --vary train.batch=10,50 --format csv\n"
        "  fedmeme sweep demo.json --vary 'algorithm=fedavg,{\"kind\":\"fml\",\"alpha\":0.3}'\n"
        "  fedmeme sweep demo.json --vary "
        "'{\"nodes\":10,\"rounds\":5},{\"nodes\":50,\"rounds\":9}'\n",
    .flags = (const fm_flag *const[]){&vary_flag, &seeds_flag, &fm_flag_set, &fm_flag_dry_run,
                                      &fm_flag_target, &fm_flag_tag, &fm_flag_note,
                                      &fm_flag_threads, &fm_flag_memory, &fm_flag_checkpoint_every,
                                      &fm_flag_db, &fm_flag_format, &fm_flag_json, &fm_flag_plugin,
                                      &fm_flag_help, NULL},
    .run = run,
};
