#include "aggregator/daemon.h"
#include "cli/log.h"
#include "cli/outcome.h"
#include "cli/progress.h"
#include "cli/shard_flags.h"
#include "cli/signals.h"

/* The one that nodes with certificates use, if there is one. */
static const char *main_url(fm_list listen)
{
    const char *const *urls = listen.items;
    for (size_t i = 0; i < listen.count; i++) {
        fm_url url;
        fm_error told_later;
        if (fm_url_parse(&url, urls[i], &told_later) == FM_OK && url.scheme == FM_SCHEME_TLS)
            return urls[i];
    }
    return urls[0];
}

static fm_status serve(fm_aggregator_daemon *daemon, fm_node_daemon_options shards,
                       const fm_arguments *arguments, fm_error *error)
{
    const fm_run *begun = fm_aggregator_daemon_run_of(daemon);
    FM_TRY(fm_outcome_annotate(begun->db, fm_recorder_run(begun->recorder), arguments, error));

    FM_OWNED(fm_buffer) folder = {0};
    FM_TRY(fm_db_files(&folder, begun->db, fm_recorder_run(begun->recorder), error));
    shards.url = FM_INNER_URL;
    shards.state = folder.data;
    shards.name = arguments->certs ? NULL : "aggregator";

    FM_OWNED(fm_inner_shards) *inner = NULL;
    FM_TRY(fm_inner_shards_create(&inner, &shards,
                                  fm_run_has_work_left(begun) ? arguments->shards : 0, error));

    double seconds;
    fm_round_log rounds = {shards.log, begun->experiment, begun->experiment->nodes_per_round};
    const fm_watcher watcher = {
        .round = fm_round_log_write, .context = &rounds, .stop = fm_inner_shards_stop(inner)};
    const fm_status own = fm_aggregator_daemon_run(&seconds, daemon, watcher, error);
    const fm_status outcome = fm_inner_shards_outcome(inner, own, error);
    fm_inner_shards_destroy(FM_MOVE(inner));
    return fm_outcome_tell(begun, outcome, seconds, arguments, error);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    fm_aggregator_daemon_options options = {
        .listen = arguments->listen,
        .security = {arguments->certs, arguments->insecure},
        .http = arguments->http,
        .min_nodes = arguments->min_nodes,
        .patience = arguments->max_wait,
        .lease = arguments->lease,
        .most_connections = arguments->max_connections,
        .most_uploads = arguments->max_uploads,
        .most_rate = arguments->max_rate,
        .own_shards = arguments->shards,
        .log = fm_log_open(arguments->log_json),
    };
    FM_TRY(fm_outcome_request(&options.run, arguments, &fm_command_aggregator, error));
    options.run.continues = arguments->continues;

    fm_shard_flags flags = {0};
    FM_TRY(fm_shard_flags_read(&flags, arguments, main_url(options.listen), options.log, error));

    fm_signals_catch();
    FM_OWNED(fm_aggregator_daemon) *daemon = NULL;
    FM_TRY(fm_aggregator_daemon_create(&daemon, &options, error));
    return serve(daemon, flags.options, arguments, error);
}

const fm_command fm_command_aggregator = {
    .name = "aggregator",
    .operand = "[EXPERIMENT]",
    .summary = "run an experiment on nodes that dial in",
    .details =
        "Runs the experiment in the JSON file EXPERIMENT on the nodes that join, and records it. "
        "It waits until all have joined, and when the run ends, tells them so.\n\n"
        "Every round is committed. If the database has an unfinished run of this experiment, it "
        "goes on with that, so after a stop or a crash just start it again. Once that run has "
        "finished, the same command starts another; but with --continue it does nothing, or if "
        "`rounds` has been raised, extends the run.",
    .examples =
        "  fedmeme aggregator experiment.json --listen tcp://127.0.0.1:7700\n"
        "  fedmeme aggregator experiment.json --listen tls+tcp://0.0.0.0:7700 --certs ca/hub\n"
        "  fedmeme aggregator servers.json --listen tcp://127.0.0.1:7700 --shards 2\n"
        "  fedmeme aggregator /etc/fedmeme/experiment.json --continue --certs "
        "/etc/fedmeme/aggregator \\\n"
        "      --listen tls+tcp://0.0.0.0:7700 --db /var/lib/fedmeme/aggregator/runs.db\n"
        "  fedmeme aggregator --resume 1 --set rounds=40 --listen ipc://fedmeme.socket\n",
    .flags = (const fm_flag *const[]){&fm_flag_listen,      &fm_flag_certs,
                                      &fm_flag_insecure,    &fm_flag_set,
                                      &fm_flag_resume,      &fm_flag_continue,
                                      &fm_flag_tag,         &fm_flag_note,
                                      &fm_flag_shards,      &fm_flag_shard_listen,
                                      &fm_flag_min_nodes,   &fm_flag_max_wait,
                                      &fm_flag_lease,       &fm_flag_max_connections,
                                      &fm_flag_max_uploads, &fm_flag_max_rate,
                                      &fm_flag_threads,     &fm_flag_db,
                                      &fm_flag_http,        &fm_flag_log,
                                      &fm_flag_json,        &fm_flag_plugin,
                                      &fm_flag_help,        NULL},
    .required = 1,
    .run = run,
};
