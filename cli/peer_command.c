#include "cli/log.h"
#include "cli/outcome.h"
#include "cli/parse.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "peer/daemon.h"

static const fm_flag id_flag = {
    "--id",   .value = "N",      STORED_IN(id, count),
    .min = 1, .max = 1000000000, .help = "this peer's place in the list, from 1"};

static const fm_flag peers_flag = {"--peers", .value = "FILE", STORED_IN(peers, text),
                                   .help = "the list of all peers, in their order: on each line a "
                                           "URL, and under TLS the name in its certificate"};

static const fm_flag listen_flag = {
    "--listen", .value = "URL", STORED_IN(office, text),
    .help = "where it listens, if that is not its URL in the list: tls+tcp://0.0.0.0:7701"};

static const fm_flag max_wait_flag = {
    "--max-wait", .value = "SECONDS", .fallback = "86400", STORED_IN(max_wait, seconds),
    .help = "how long it waits for the others before its first round"};

static void log_round(void *context, const fm_round_report *report)
{
    const fm_round_log *rounds = context;
    for (size_t i = 0; i < report->rejection_count; i++) {
        const fm_rejection *rejection = &report->rejections[i];
        fm_log_write(rounds->log, FM_WARNING, "rejected", NULL, "round %zu, node %zu%s%s: %s",
                     report->round, rejection->node, *rejection->tensor ? ", tensor " : "",
                     rejection->tensor, rejection->reason);
    }
    fm_round_log_write(context, report);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    const fm_peer_options options = {
        .experiment = arguments->operand,
        .assignments = arguments->set,
        .id = arguments->id,
        .peers = arguments->peers,
        .data = arguments->data,
        .state = arguments->state,
        .listen = arguments->office,
        .security = {arguments->certs, arguments->insecure},
        .limits = {arguments->max_connections, .most_rate = arguments->max_rate},
        .http = arguments->http,
        .threads = arguments->threads,
        .patience = arguments->max_wait,
        .log = fm_log_open(arguments->log_json),
    };

    const atomic_int *stop = fm_signals_catch();
    FM_OWNED(fm_peer) *peer = NULL;
    FM_TRY(fm_peer_create(&peer, &options, error));
    const fm_run *begun = fm_peer_run_of(peer);

    double seconds;
    fm_round_log rounds = {options.log, begun->experiment, .usual_participants = 1};
    const fm_watcher watcher = {.round = log_round, .context = &rounds, .stop = stop};
    const fm_status outcome = fm_peer_run(&seconds, peer, watcher, error);
    return outcome == FM_INVALID ? outcome
                                 : fm_outcome_tell(begun, outcome, seconds, arguments, error);
}

const fm_command fm_command_peer = {
    .name = "peer",
    .operand = "EXPERIMENT",
    .summary = "gossip with other peers, without any aggregator",
    .details =
        "Runs one node of an experiment whose route is gossip. It trains on this host's rows, "
        "and mixes its meme with those of its neighbours, which it finds in the list. Only "
        "memes leave the host, and a description of the data.\n\n"
        "Its records and models are in its state folder: see `fedmeme runs list --db "
        "DIR/node.db` and `fedmeme export --state DIR`. Every round is committed, so after a "
        "stop or a crash just start it again. A neighbour that does not answer is waited for "
        "once, for attendance.deadline.",
    .examples =
        "  fedmeme peer gossip.json --id 1 --peers peers.txt --data node-1.npz --state state-1\n"
        "  fedmeme peer gossip.json --id 3 --peers peers.txt --data rows.npz --certs ward-3 \\\n"
        "      --listen tls+tcp://0.0.0.0:7701 --state /var/lib/fedmeme\n",
    .flags =
        (const fm_flag *const[]){&id_flag, &peers_flag, &fm_flag_data, &fm_flag_state, &listen_flag,
                                 &fm_flag_certs, &fm_flag_insecure, &fm_flag_set,
                                 &fm_flag_node_threads, &max_wait_flag, &fm_flag_max_connections,
                                 &fm_flag_max_rate, &fm_flag_http, &fm_flag_log, &fm_flag_json,
                                 &fm_flag_plugin, &fm_flag_help, NULL},
    .required = 4,
    .run = run,
};
