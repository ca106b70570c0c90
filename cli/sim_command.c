#include "cli/command.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "records/queries.h"

#include <string.h>

static fm_status print_result_json(const json_t *run, const char *status, double seconds,
                                   fm_error *error)
{
    FM_OWNED(json_t) *result =
        json_pack("{sO ss sO sf sO sO sO}", "run", json_object_get(run, "run"), "status", status,
                  "rounds", json_object_get(run, "rounds"), "seconds", seconds, "global_accuracy",
                  json_object_get(run, "global_accuracy"), "local_accuracy",
                  json_object_get(run, "local_accuracy"), "model_sha256",
                  json_object_get(run, "model_sha256"));
    return fm_print_json(result, error);
}

static fm_status print_result(const fm_sim_plan *plan, fm_status outcome, double seconds, bool json,
                              fm_error *error)
{
    FM_OWNED(json_t) *run = NULL;
    FM_TRY(fm_query_run(&run, plan->db, plan->run, error));

    const char *status = outcome == FM_OK        ? "finished"
                         : outcome == FM_STOPPED ? "interrupted"
                                                 : "failed";
    FILE *stream = json ? stderr : stdout;
    fprintf(stderr, "\n");
    fflush(stderr);

    fprintf(stream, "Run %zu %s after %s, in %s.\n", plan->run, status,
            fm_text_amount(fm_json_count(run, "rounds"), "round").text,
            fm_text_seconds(seconds).text);
    fm_summarize_results(stream, run);
    return json ? print_result_json(run, status, seconds, error) : FM_OK;
}

static void explain_resume(const fm_sim_plan *plan, const char *db, fm_error *error)
{
    FM_OWNED(fm_buffer) flag = {0};
    if (strcmp(db, fm_flag_db.fallback) != 0) {
        fm_buffer_print(&flag, " --db ");
        fm_print_quoted(&flag, db);
    }
    fm_error_set(error, "stopped; to go on: fedmeme sim --resume %zu%s", plan->run,
                 fm_buffer_text(&flag));
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    if (!arguments->operand == !arguments->resume)
        return FM_REFUSE(
            error, "give either an EXPERIMENT file or --resume RUN; see `fedmeme sim --help`");

    const fm_sim_options options = {
        .experiment = arguments->operand,
        .resume = arguments->resume,
        .assignments = arguments->set,
        .db = arguments->db,
        .threads = arguments->threads,
        .memory = arguments->memory,
        .checkpoint_interval = arguments->checkpoint_every,
    };

    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_create(&sim, &options, error));
    const fm_sim_plan *plan = fm_sim_plan_of(sim);

    fm_progress progress;
    const fm_watcher watcher = fm_progress_watch(&progress, plan, fm_signals_catch());
    fm_summarize_plan(plan, arguments->db);

    double seconds;
    const fm_status outcome = fm_sim_run(&seconds, sim, watcher, error);
    fm_progress_clear(&progress);
    if (outcome == FM_STOPPED)
        explain_resume(plan, arguments->db, error);

    /* Why the run failed matters more than why its result cannot be shown. */
    fm_error unshown;
    const fm_status shown =
        print_result(plan, outcome, seconds, arguments->json, outcome == FM_OK ? error : &unshown);
    return outcome == FM_OK ? shown : outcome;
}

const fm_command fm_command_sim = {
    .name = "sim",
    .operand = "[EXPERIMENT]",
    .summary = "run an experiment, with all its nodes in this process",
    .details =
        "Runs the experiment in the JSON file EXPERIMENT, and records it as a new run. "
        "`fedmeme keys` lists what the file may hold.\n\n"
        "Ctrl-C stops a run with a checkpoint. After that or a crash, --resume ends with the same "
        "model and records as an unbroken run; with --set rounds=N it extends a finished one.",
    .examples = "  fedmeme sim experiments/demo.json\n"
                "  fedmeme sim experiments/demo.json --set algorithm=fedavg --set train.batch=10\n"
                "  fedmeme sim --resume 1 --set rounds=40\n",
    .flags = (const fm_flag *const[]){&fm_flag_set, &fm_flag_resume, &fm_flag_threads,
                                      &fm_flag_memory, &fm_flag_checkpoint_every, &fm_flag_db,
                                      &fm_flag_json, &fm_flag_help, NULL},
    .run = run,
};
