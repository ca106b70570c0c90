#include "cli/outcome.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "cli/signals.h"
#include "cli/summary.h"

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    fm_sim_options options = {.memory = arguments->memory,
                              .checkpoint_interval = arguments->checkpoint_every,
                              .cluster = fm_ranks_cluster()};
    FM_TRY(fm_outcome_request(&options.run, arguments, &fm_command_sim, error));
    if (options.cluster && fm_cluster_fabric(options.cluster)->rank > 0) {
        fm_signals_catch();
        fm_sim_follow(&options);
        return FM_OK;
    }

    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_create(&sim, &options, error));
    const fm_sim_plan *plan = fm_sim_plan_of(sim);
    FM_TRY(
        fm_outcome_annotate(plan->run->db, fm_recorder_run(plan->run->recorder), arguments, error));

    fm_progress progress;
    const fm_watcher watcher = fm_progress_watch(&progress, plan->run, fm_signals_catch());
    fm_summarize_plan(plan);

    double seconds;
    const fm_status outcome = fm_sim_run(&seconds, sim, watcher, error);
    fm_progress_clear(&progress);
    return fm_outcome_tell(plan->run, outcome, seconds, arguments, error);
}

const fm_command fm_command_sim = {
    .name = "sim",
    .operand = "[EXPERIMENT]",
    .summary = "run an experiment, with all its nodes in this process or under mpirun",
    .details =
        "Runs the experiment in the JSON file EXPERIMENT, and records it as a new run. "
        "`fedmeme keys` lists what the file may hold.\n\n"
        "Ctrl-C stops a run with a checkpoint. After that or a crash, --resume ends with the same "
        "model and records as an unbroken run; with --set rounds=N it extends a finished one.\n\n"
        "Under mpirun or srun the nodes are spread over the ranks, with the same result. "
        "--threads and --memory are then each rank's.",
    .examples = "  fedmeme sim experiments/demo.json\n"
                "  fedmeme sim experiments/demo.json --set algorithm=fedavg --set train.batch=10\n"
                "  fedmeme sim --resume 1 --set rounds=40\n"
                "  mpirun -n 4 fedmeme sim experiments/demo.json\n",
    .flags =
        (const fm_flag *const[]){&fm_flag_set, &fm_flag_resume, &fm_flag_tag, &fm_flag_note,
                                 &fm_flag_threads, &fm_flag_memory, &fm_flag_checkpoint_every,
                                 &fm_flag_db, &fm_flag_json, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
