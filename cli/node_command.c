/* `node` and `shard`: one daemon, with rows and without. */
#include "cli/log.h"
#include "cli/shard_flags.h"
#include "cli/signals.h"
#include "models/model.h"

static fm_status read_local_model(json_t **description, const char *text, fm_error *error)
{
    fm_model model;
    FM_OWNED(fm_arena) arena = {0};
    FM_TRY(fm_model_parse(description, text, error));
    return fm_model_read(&model, &arena, *description, error);
}

static fm_node_daemon_options options_from(const fm_arguments *arguments, fm_log log)
{
    return (fm_node_daemon_options){
        .url = arguments->connect,
        .security = {arguments->certs, arguments->insecure},
        .data = arguments->data,
        .state = arguments->state,
        .id = arguments->id,
        .name = arguments->name,
        .http = arguments->http,
        .listen = arguments->office,
        .advertise = arguments->advertise,
        .limits = {arguments->max_connections, arguments->max_uploads, arguments->max_rate},
        .threads = arguments->threads,
        .memory = arguments->memory,
        .patience = arguments->max_wait,
        .stay = arguments->stay,
        .log = log,
        .stop = fm_signals_catch(),
    };
}

static fm_status run_node(const fm_arguments *arguments, fm_error *error)
{
    const fm_log log = fm_log_open(arguments->log_json);
    FM_OWNED(json_t) *local_model = NULL;
    if (arguments->local_model)
        FM_TRY_IN(read_local_model(&local_model, arguments->local_model, error), error,
                  "--local-model");

    fm_node_daemon_options options = options_from(arguments, log);
    fm_shard_flags flags = {0};
    FM_TRY(fm_shard_flags_read(&flags, arguments, options.listen, log, error));
    flags.options.url = options.url;
    flags.options.state = options.state;
    if (arguments->shards > 0 && !options.listen)
        options.advertise = NULL;

    FM_OWNED(fm_inner_shards) *inner = NULL;
    FM_TRY(fm_inner_shards_create(&inner, &flags.options, arguments->shards, error));
    options.local_model = local_model;
    options.stop = fm_inner_shards_stop(inner);

    fm_status status = fm_node_daemon_run(&options, error);
    if (status == FM_OK)
        status = fm_inner_shards_await(inner, error);
    return fm_inner_shards_outcome(inner, status, error);
}

const fm_command fm_command_node = {
    .name = "node",
    .summary = "train on this host's rows, for an aggregator",
    .details =
        "Dials an aggregator, gets the experiment from it, and takes part until the run ends. Only "
        "memes and scores leave the host: the rows and the local model stay, and `export --state` "
        "and `predict --state` use that model.\n\n"
        "Its state is committed before anything is sent, so after a stop or a crash just start it "
        "again.",
    .examples =
        "  fedmeme node --connect tcp://127.0.0.1:7700 --data node-1.npz --state state-1 --id 1\n"
        "  fedmeme node --connect tls+tcp://hub.example:7700 --certs ward-3 --data rows.npz \\\n"
        "      --state /var/lib/fedmeme/node --local-model cnn --stay\n",
    .flags = (const fm_flag *const[]){&fm_flag_connect,
                                      &fm_flag_data,
                                      &fm_flag_state,
                                      &fm_flag_certs,
                                      &fm_flag_insecure,
                                      &fm_flag_id,
                                      &fm_flag_name,
                                      &fm_flag_local_model,
                                      &fm_flag_office,
                                      &fm_flag_advertise,
                                      &fm_flag_shards,
                                      &fm_flag_shard_listen,
                                      &fm_flag_max_connections,
                                      &fm_flag_max_uploads,
                                      &fm_flag_max_rate,
                                      &fm_flag_node_threads,
                                      &fm_flag_max_memory,
                                      &fm_flag_stay,
                                      &fm_flag_max_wait,
                                      &fm_flag_http,
                                      &fm_flag_log,
                                      &fm_flag_plugin,
                                      &fm_flag_help,
                                      NULL},
    .required = 3,
    .run = run_node,
};

static fm_status run_shard(const fm_arguments *arguments, fm_error *error)
{
    const fm_node_daemon_options options =
        options_from(arguments, fm_log_open(arguments->log_json));
    return fm_node_daemon_run(&options, error);
}

const fm_command fm_command_shard = {
    .name = "shard",
    .summary = "hold a slice of the model, as a parameter server",
    .details = "Dials an aggregator whose experiment has shards, and becomes one of them: nodes "
               "find it through the aggregator, and push to it and pull from it directly. It has "
               "no rows. It stops when the run has ended and the last node has left.\n\n"
               "Its state folder holds the only copy of its slice. After a stop or a crash, start "
               "it again with that folder; the run waits for it.",
    .examples =
        "  fedmeme shard --connect tcp://127.0.0.1:7700 --listen tcp://127.0.0.1:0 --state "
        "shard-1\n"
        "  fedmeme shard --connect tls+tcp://hub.example:7700 --listen tls+tcp://0.0.0.0:7701 \\\n"
        "      --certs store-1 --state /var/lib/fedmeme/shard --id 1 --stay\n",
    .flags = (const fm_flag *const[]){&fm_flag_connect, &fm_flag_office, &fm_flag_state,
                                      &fm_flag_advertise, &fm_flag_certs, &fm_flag_insecure,
                                      &fm_flag_id, &fm_flag_name, &fm_flag_max_memory,
                                      &fm_flag_stay, &fm_flag_max_wait, &fm_flag_max_connections,
                                      &fm_flag_max_uploads, &fm_flag_max_rate, &fm_flag_http,
                                      &fm_flag_log, &fm_flag_plugin, &fm_flag_help, NULL},
    .required = 3,
    .run = run_shard,
};
