#include "cli/command.h"
#include "cli/log.h"
#include "cli/signals.h"
#include "models/model.h"
#include "node/daemon.h"

static fm_status read_local_model(json_t **description, const char *text, fm_error *error)
{
    fm_model model;
    FM_OWNED(fm_arena) arena = {0};
    FM_TRY(fm_model_parse(description, text, error));
    return fm_model_read(&model, &arena, *description, error);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    const fm_log log = fm_log_open(arguments->log_json);
    const char *missing = !arguments->connect ? "--connect URL"
                          : !arguments->data  ? "--data FILE"
                          : !arguments->state ? "--state DIR"
                                              : NULL;
    if (missing)
        return FM_REFUSE(error, "%s is missing; see `fedmeme node --help`", missing);

    FM_OWNED(json_t) *local_model = NULL;
    if (arguments->local_model)
        FM_TRY_IN(read_local_model(&local_model, arguments->local_model, error), error,
                  "--local-model");

    const fm_node_daemon_options options = {
        .url = arguments->connect,
        .security = {arguments->certs, arguments->insecure},
        .data = arguments->data,
        .state = arguments->state,
        .id = arguments->id,
        .name = arguments->name,
        .local_model = local_model,
        .http = arguments->http,
        .threads = arguments->threads,
        .memory = arguments->memory,
        .patience = arguments->patience,
        .stay = arguments->stay,
        .log = log,
        .stop = fm_signals_catch(),
    };
    return fm_node_daemon_run(&options, error);
}

const fm_command fm_command_node = {
    .name = "node",
    .summary = "train on this host's rows, for an aggregator",
    .details = "Dials an aggregator, gets the experiment from it, and takes part until the run "
               "ends. Only memes "
               "and scores leave the host: the rows and the local model stay, and `export --state` "
               "and `predict "
               "--state` use that model.\n\n"
               "Its state is committed before anything is sent, so after a stop or a crash just "
               "start it again.",
    .examples =
        "  fedmeme node --connect tcp://127.0.0.1:7700 --data node-1.npz --state state-1 --id 1\n"
        "  fedmeme node --connect tls+tcp://hub.example:7700 --certs ward-3 --data rows.npz \\\n"
        "      --state /var/lib/fedmeme --local-model cnn --stay\n",
    .flags =
        (const fm_flag *const[]){&fm_flag_connect, &fm_flag_data, &fm_flag_state, &fm_flag_certs,
                                 &fm_flag_insecure, &fm_flag_id, &fm_flag_name,
                                 &fm_flag_local_model, &fm_flag_node_threads, &fm_flag_node_memory,
                                 &fm_flag_stay, &fm_flag_patience, &fm_flag_http, &fm_flag_log,
                                 &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
