#include "aggregator/server.h"

#include "aggregator/pace.h"
#include "aggregator/switchboard.h"
#include "base/clock.h"

typedef struct service {
    const fm_server *server;
    fm_switchboard board;
    fm_pace pace;
    size_t saved_round;
} service;

static void service_cleanup(service *s)
{
    fm_switchboard_cleanup(&s->board);
}

static fm_stop_request stop_request(const fm_server *server)
{
    return server->watcher.stop ? (fm_stop_request)*server->watcher.stop : FM_GO_ON;
}

static bool all_is_saved(const service *s)
{
    return s->saved_round == fm_aggregator_finished_rounds(s->server->aggregator);
}

static fm_status check_interruptions(const service *s, fm_error *error)
{
    const fm_server *server = s->server;
    if (stop_request(server) >= (all_is_saved(s) ? FM_STOP_SOON : FM_STOP_NOW))
        return FM_STOP(error);
    return server->lodgers.check(server->lodgers.context, error);
}

/* `report` is set once the round has ended, well or badly. */
static fm_status play_round(const fm_round_report **report, service *s, fm_error *error)
{
    const fm_server *server = s->server;
    for (;;) {
        FM_TRY(check_interruptions(s, error));
        FM_TRY(fm_aggregator_advance(report, server->aggregator, error));
        if (*report)
            return FM_OK;

        FM_TRY(fm_switchboard_dispatch(&s->board, error));
        if (server->watcher.progress)
            server->watcher.progress(server->watcher.context,
                                     fm_aggregator_progress(server->aggregator));
        FM_TRY(fm_switchboard_listen(&s->board, error));
    }
}

static fm_status save_states(const fm_server *server, fm_error *error)
{
    FM_TRY(server->lodgers.save(server->lodgers.context, error));
    FM_TRY(fm_aggregator_save(server->aggregator, error));
    return fm_recorder_save(server->recorder, &(fm_node_state){0, server->state}, 1, error);
}

static size_t unsaved_bytes(const fm_server *server)
{
    return fm_state_unsaved_bytes(server->state) +
           server->lodgers.unsaved_bytes(server->lodgers.context);
}

static fm_status checkpoint(service *s, fm_error *error)
{
    const size_t round = fm_aggregator_finished_rounds(s->server->aggregator);
    const size_t bytes = unsaved_bytes(s->server);
    const double began = fm_clock_now();

    FM_TRY(save_states(s->server, error));
    FM_TRY(fm_recorder_checkpoint(s->server->recorder, round, error));
    fm_pace_note(&s->pace, bytes, began, fm_clock_now());
    s->saved_round = round;
    return FM_OK;
}

static bool checkpoint_is_due(const service *s)
{
    return !all_is_saved(s) && (stop_request(s->server) == FM_STOP_SOON ||
                                fm_pace_is_due(&s->pace, unsaved_bytes(s->server), fm_clock_now()));
}

static fm_status run_round(service *s, fm_error *error)
{
    const fm_server *server = s->server;
    const double began = fm_clock_now();

    const fm_round_report *ended = NULL;
    const fm_status status = play_round(&ended, s, error);
    if (!ended)
        return status;

    fm_round_report report = *ended;
    report.seconds = fm_clock_now() - began;
    FM_TRY(fm_recorder_add_round(server->recorder, &report, error));
    if (server->watcher.round)
        server->watcher.round(server->watcher.context, &report);

    /* A run that has diverged still has its best models. */
    if (status != FM_OK)
        FM_TRY(checkpoint(s, error));
    return status;
}

fm_status fm_server_run(const fm_server *server, fm_error *error)
{
    FM_OWNED(service) s = {
        .server = server,
        .board = {.port = server->port, .aggregator = server->aggregator},
        .pace = fm_pace_start(server->checkpoint_interval, fm_clock_now()),
        .saved_round = fm_aggregator_finished_rounds(server->aggregator),
    };

    while (fm_aggregator_finished_rounds(server->aggregator) < server->rounds) {
        if (checkpoint_is_due(&s))
            FM_TRY(checkpoint(&s, error));
        FM_TRY(run_round(&s, error));
    }

    fm_digest digest;
    FM_TRY(fm_aggregator_hash(&digest, server->aggregator, error));
    FM_TRY(save_states(server, error));
    return fm_recorder_finish(server->recorder, server->rounds, *digest.hex ? digest.hex : NULL,
                              error);
}
