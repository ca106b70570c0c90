#include "aggregator/daemon.h"

#include "aggregator/monitor.h"
#include "aggregator/roll_call.h"
#include "algorithms/route.h"
#include "base/clock.h"
#include "records/queries.h"

#include <string.h>

/* Seconds between two writes of who was heard, and of the metrics. */
static const double REPORT_EVERY = 1;

/* Seconds. No connection of a live node is silent for this long and then needed at once. */
static const double IDLE_CONNECTION = 120;

struct fm_aggregator_daemon {
    fm_aggregator_daemon_options options;
    fm_run run;
    json_t *record; /* the run, as the records have it */
    fm_reception reception;
    fm_buffer urls;     /* of const char * */
    fm_buffer crl_copy; /* its path */
    fm_port *port;
    fm_monitor monitor;
    fm_server server;
    fm_watcher watcher;
    fm_reminder reminder;
    double reported;
};

static fm_status check_experiment(fm_aggregator_daemon *d, fm_error *error)
{
    const fm_experiment *experiment = d->run.experiment;
    size_t *min_nodes = &d->options.min_nodes;
    *min_nodes = *min_nodes ? *min_nodes : experiment->nodes;

    if (experiment->plan.pools_rows)
        return FM_REFUSE(error,
                         "algorithm: %s pools the nodes' rows, and deployed rows never leave "
                         "their node; use `fedmeme sim`",
                         experiment->algorithm.kind->name);
    if (experiment->eval.node_test)
        return FM_REFUSE(error,
                         "eval.node_test: deployed nodes do not get the test set; turn it off");
    if (*min_nodes > experiment->nodes)
        return FM_REFUSE(error, "--min-nodes %zu is more than the run's %s", *min_nodes,
                         fm_text_amount(experiment->nodes, "node").text);
    if (*min_nodes < experiment->nodes && experiment->attendance.quorum == FM_QUORUM_ALL)
        return FM_REFUSE(
            error, "--min-nodes: an attendance.quorum of \"all\" needs all nodes from the start");
    if (d->options.own_shards > experiment->shards)
        return FM_REFUSE(error, "--shards %zu: under the route %s this experiment has %s",
                         d->options.own_shards, experiment->route.kind->name,
                         fm_text_amount(experiment->shards, "shard").text);
    if (d->options.own_shards > 0 && d->options.security.certs &&
        fm_route_of(experiment)->shards_dial)
        return FM_REFUSE(error,
                         "--shards: under the route %s shards dial each other, which an "
                         "aggregator's certificate may not; run them alone, or inside nodes",
                         experiment->route.kind->name);
    return FM_OK;
}

static fm_status open_port(fm_aggregator_daemon *d, fm_error *error)
{
    const fm_aggregator_daemon_options *options = &d->options;
    const char *inner = FM_INNER_URL;
    fm_buffer_append(&d->urls, options->listen.items, options->listen.count * sizeof(const char *));
    if (options->own_shards > 0)
        fm_buffer_append(&d->urls, (const void *)&inner, sizeof(const char *));
    FM_TRY(fm_buffer_check(&d->urls, error));
    fm_buffer_print(&d->crl_copy, "%s-crl.pem", options->run.db);
    FM_TRY(fm_buffer_check(&d->crl_copy, error));

    /* Two that stay, one for a farewell, and with the post, one to look others up. */
    const fm_experiment *experiment = d->run.experiment;
    const size_t enough = (experiment->slots > 0 ? 4 : 3) * fm_experiment_parties(experiment) + 16;
    const fm_port_options port = {
        .urls = {d->urls.size / sizeof(const char *), d->urls.data},
        .security = options->security,
        .largest_message = FM_LARGEST_HEAD + FM_PIECE_BYTES,
        .most_connections = options->most_connections ? options->most_connections : enough,
        .most_rate = options->most_rate,
        .idle_seconds = fmax(IDLE_CONNECTION, options->lease),
        .log = options->log,
        .crl_copy = d->crl_copy.data,
    };
    FM_TRY(fm_port_create(&d->port, &port, error));
    return options->http ? fm_http_create(&d->monitor.http, options->http, error) : FM_OK;
}

static fm_roll roll_of(const fm_aggregator_daemon *d)
{
    return (fm_roll){d->run.db, fm_recorder_run(d->run.recorder)};
}

static fm_status write_roll(fm_aggregator_daemon *d, bool durably, fm_error *error)
{
    return fm_roll_write(roll_of(d), &d->reception.registry.enrolments, d->server.now, durably,
                         error);
}

static fm_status commit(void *context, fm_error *error)
{
    fm_aggregator_daemon *d = context;
    if (fm_agreement_is_open(d->reception.data))
        FM_TRY(fm_recorder_describe(d->run.recorder, d->reception.data, "", error));
    return write_roll(d, true, error);
}

static fm_status open_reception(fm_aggregator_daemon *d, fm_error *error)
{
    fm_reception *reception = &d->reception;
    FM_TRY(fm_query_run(&d->record, d->run.db, roll_of(d).run, error));

    reception->registry = (fm_registry){d->run.experiment->nodes, d->options.lease,
                                        fm_json_count(d->record, "checkpoint") > 0,
                                        .log = d->options.log, .shards = d->run.experiment->shards};
    reception->experiment = d->run.experiment;
    reception->uuid = fm_json_string(d->record, "uuid");
    reception->run = roll_of(d).run;
    reception->piece_bytes = FM_PIECE_BYTES;
    reception->commit = commit;
    reception->context = d;

    FM_TRY(fm_roll_read(&reception->registry.enrolments, roll_of(d), error));
    return fm_reception_open(reception, d->run.setup, error);
}

fm_status fm_aggregator_daemon_create(fm_aggregator_daemon **out,
                                      const fm_aggregator_daemon_options *options, fm_error *error)
{
    FM_OWNED(fm_aggregator_daemon) *d = NULL;
    FM_TRY(FM_NEW(d, 1, error));
    d->options = *options;
    d->run = (fm_run){options->run, .mode = FM_DEPLOYED};

    FM_TRY(fm_run_load(&d->run, error));
    FM_TRY(check_experiment(d, error));
    FM_TRY(fm_run_describe(&d->reception.data, &d->run, error));
    if (!fm_agreement_is_open(d->reception.data))
        FM_TRY(fm_run_set_up_as_agreed(&d->run, d->reception.data, error));
    FM_TRY(open_port(d, error));
    FM_TRY(fm_run_record(&d->run, d->reception.data, error));
    FM_TRY(open_reception(d, error));

    *out = FM_MOVE(d);
    return FM_OK;
}

void fm_aggregator_daemon_destroy(fm_aggregator_daemon *d)
{
    if (!d)
        return;

    fm_server_cleanup(&d->server);
    fm_port_destroy(d->port);
    fm_buffer_cleanup(&d->urls);
    fm_buffer_cleanup(&d->crl_copy);
    fm_http_destroy(d->monitor.http);
    fm_reception_cleanup(&d->reception);
    json_decref(d->record);
    fm_run_cleanup(&d->run);
    fm_free(d);
}

const fm_run *fm_aggregator_daemon_run_of(const fm_aggregator_daemon *d)
{
    return &d->run;
}

static fm_status save(void *d, fm_error *error)
{
    return write_roll(d, false, error);
}

/* A node that is switched off or stolen never calls, to be told. */
static void strike_revoked(fm_aggregator_daemon *d)
{
    const fm_registry *registry = &d->reception.registry;
    fm_enrolment *all = registry->enrolments.data;
    for (size_t i = 0; i < registry->enrolments.size / sizeof *all; i++) {
        if (all[i].standing != FM_REVOKED && fm_port_has_revoked(d->port, all[i].serial)) {
            fm_registry_revoke(registry, &all[i]);
            fm_switchboard_excuse(&d->server.board, all[i].node);
        }
    }
}

static fm_status tend(void *context, fm_error *error)
{
    fm_aggregator_daemon *d = context;
    if (d->server.now < d->reported + REPORT_EVERY)
        return FM_OK;

    d->reported = d->server.now;
    strike_revoked(d);
    fm_roll_call_remind(&d->reminder, &d->server);
    FM_TRY(save(d, error));
    return fm_monitor_publish(&d->monitor, &d->server, error);
}

static void on_round(void *context, const fm_round_report *report)
{
    fm_aggregator_daemon *d = context;
    for (size_t i = 0; i < report->rejection_count; i++) {
        const fm_rejection *rejection = &report->rejections[i];
        const fm_enrolment *node = fm_registry_find(&d->reception.registry, rejection->node);
        fm_log_write(d->options.log, FM_WARNING, "rejected", node ? node->name : NULL,
                     "round %zu, %s%s%s: %s", report->round,
                     fm_registry_title(&d->reception.registry, rejection->node).text,
                     *rejection->tensor ? ", tensor " : "", rejection->tensor, rejection->reason);
    }

    fm_monitor_note(&d->monitor, report);
    if (d->watcher.round)
        d->watcher.round(d->watcher.context, report);
}

static fm_census census_of(const fm_aggregator_daemon *d)
{
    return fm_registry_census(&d->reception.registry);
}

static void announce(const fm_aggregator_daemon *d)
{
    const fm_run *run = &d->run;
    const fm_log log = d->options.log;
    fm_log_write(log, FM_INFO, "run", NULL, "run %zu in %s: %s, %s, %s of %s%s", d->reception.run,
                 run->request.db, run->experiment->name, run->experiment->algorithm.kind->name,
                 fm_text_amount(run->experiment->rounds, "round").text,
                 fm_text_amount(run->experiment->nodes_per_round, "node").text,
                 run->resumed ? fm_phrase_of("; resumed after round %zu", run->finished).text : "");

    fm_run_log_warnings(run, log);
    if (d->monitor.http)
        fm_log_write(log, FM_INFO, "http", NULL, "%s", fm_http_url(d->monitor.http));
    for (size_t i = 0; i < d->options.listen.count; i++)
        fm_log_write(log, FM_INFO, "listening", NULL, "%s", fm_port_url(d->port, i));
}

/* The nodes of a finished run were sent home, so its extension starts as a new run does. */
static bool is_under_way(const fm_aggregator_daemon *d)
{
    const bool extends =
        d->run.finished > 0 && d->run.finished == fm_json_count(d->record, "finished_round");
    return d->reception.registry.begun && !extends;
}

static fm_status settle_data(fm_aggregator_daemon *d, fm_error *error)
{
    json_t *data = d->reception.data;
    FM_TRY(fm_agreement_settle(data, &d->reception.registry, &d->run.experiment->data, error));
    FM_TRY(fm_run_set_up_as_agreed(&d->run, data, error));

    FM_TRY(fm_recorder_describe(d->run.recorder, data, d->run.init_digest.hex, error));
    return fm_reception_open(&d->reception, d->run.setup, error);
}

static fm_status begin(fm_aggregator_daemon *d, fm_error *error)
{
    fm_registry *registry = &d->reception.registry;
    const fm_roll_call call = {d->options.min_nodes, d->options.patience, is_under_way(d)};
    if (fm_run_has_rounds_left(&d->run))
        FM_TRY(fm_roll_call_await(&d->server, call, error));
    if (fm_agreement_is_open(d->reception.data))
        FM_TRY(settle_data(d, error));

    FM_TRY(fm_run_begin(&d->run, d->reception.stamp, fm_registry_roster(registry), error));
    d->server.board.aggregator = d->run.aggregator;
    if (registry->begun)
        return FM_OK;

    registry->begun = true;
    return fm_server_checkpoint(&d->server, error);
}

static fm_status serve(double *seconds, fm_aggregator_daemon *d, fm_error *error)
{
    FM_TRY(fm_monitor_publish(&d->monitor, &d->server, error));
    announce(d);
    strike_revoked(d);
    FM_TRY(begin(d, error));

    const double began = fm_clock_now();
    fm_status status = fm_server_run(&d->server, d->run.experiment->rounds, error);
    if (status == FM_OK)
        status = fm_server_checkpoint(&d->server, error);
    *seconds = fm_clock_now() - began;
    FM_TRY(status);

    d->reception.ended = true;
    fm_log_write(d->options.log, FM_INFO, "ending", NULL,
                 "telling the nodes that the run has ended");
    while (census_of(d).present + census_of(d).shards_present > 0)
        FM_TRY(fm_server_turn(&d->server, error));
    return fm_server_finish(&d->server, error);
}

/* Nodes that wait for a shard are late through no fault of their own. */
static void blame_shards(const fm_aggregator_daemon *d, fm_error *error)
{
    const fm_registry *registry = &d->reception.registry;
    if (d->server.board.aggregator && census_of(d).shards_ready < registry->shards)
        fm_error_prefix(error, "without %s", fm_registry_missing_shards(registry).text);
}

/* Only where it may help: bad input and training that diverges need another command. */
static void advise_restart(const fm_aggregator_daemon *d, fm_status status, fm_error *error)
{
    const fm_error cause = *error;
    if (status != FM_INVALID && !d->server.diverged)
        fm_error_set(error, "%s; the same command goes on with run %zu",
                     status == FM_STOPPED ? "stopped" : cause.message, d->reception.run);
}

fm_status fm_aggregator_daemon_run(double *seconds, fm_aggregator_daemon *d, fm_watcher watcher,
                                   fm_error *error)
{
    *seconds = 0;
    if (!fm_run_has_work_left(&d->run))
        return FM_OK;

    d->watcher = watcher;
    d->monitor.finished = d->run.finished;
    d->server = (fm_server){
        .board = {.reception = &d->reception,
                  .uploads = {d->options.most_uploads,
                              .patience = fmax(d->options.lease, FM_CALL_SECONDS)}},
        .port = d->port,
        .recorder = d->run.recorder,
        .state = &d->run.state,
        .keeper = {tend, save, .context = d},
        .watcher = {.round = on_round, .context = d, .stop = watcher.stop},
    };
    fm_server_open(&d->server);

    const fm_status status = serve(seconds, d, error);
    if (status != FM_OK) {
        fm_error unsaved;
        (void)save(d, &unsaved);
        if (status == FM_FAILED)
            blame_shards(d, error);
        fm_recorder_abandon(d->run.recorder, status, error);
        advise_restart(d, status, error);
    }
    return status;
}
