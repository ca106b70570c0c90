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

static fm_status check_interruptions(const service *s, fm_error *error)
{
    const fm_server *server = s->server;
    const bool all_saved = s->saved_round == fm_aggregator_finished_rounds(server->aggregator);
    if (stop_request(server) >= (all_saved ? FM_STOP_SOON : FM_STOP_NOW))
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
    return status;
}

static fm_status save_states(const fm_server *server, fm_error *error)
{
    FM_TRY(server->lodgers.save(server->lodgers.context, error));
    FM_TRY(fm_aggregator_save(server->aggregator, error));
    return fm_recorder_save(server->recorder, &(fm_node_state){0, server->state}, 1, error);
}

static fm_status checkpoint_if_due(service *s, fm_error *error)
{
    const fm_server *server = s->server;
    const size_t round = fm_aggregator_finished_rounds(server->aggregator);
    const size_t bytes = fm_state_unsaved_bytes(server->state) +
                         server->lodgers.unsaved_bytes(server->lodgers.context);
    const double began = fm_clock_now();
    if (round == s->saved_round ||
        (stop_request(server) != FM_STOP_SOON && !fm_pace_is_due(&s->pace, bytes, began)))
        return FM_OK;

    FM_TRY(save_states(server, error));
    FM_TRY(fm_recorder_checkpoint(server->recorder, round, error));
    fm_pace_note(&s->pace, bytes, began, fm_clock_now());
    s->saved_round = round;
    return FM_OK;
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
        FM_TRY(checkpoint_if_due(&s, error));
        FM_TRY(run_round(&s, error));
    }

    fm_digest digest;
    FM_TRY(fm_aggregator_hash(&digest, server->aggregator, error));
    FM_TRY(save_states(server, error));
    return fm_recorder_finish(server->recorder, server->rounds, *digest.hex ? digest.hex : NULL,
                              error);
}
