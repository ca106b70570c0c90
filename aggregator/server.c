#include "aggregator/server.h"

#include "base/clock.h"

/* Seconds. A turn that takes longer was not spent listening. */
static const double LONGEST_TURN = 1;

static fm_status answer(void *port, const fm_caller *caller, const fm_message *message,
                        fm_error *error)
{
    return fm_port_answer(port, caller, message, error);
}

void fm_server_open(fm_server *server)
{
    server->board.outlet = (fm_outlet){answer, server->port};
    server->last_turn = fm_clock_now();
    server->pace = fm_pace_start(server->checkpoint_interval, server->last_turn);
}

void fm_server_cleanup(fm_server *server)
{
    fm_switchboard_cleanup(&server->board);
}

static size_t finished_rounds(const fm_server *server)
{
    return server->board.aggregator ? fm_aggregator_finished_rounds(server->board.aggregator) : 0;
}

static fm_stop_request stop_request(const fm_server *server)
{
    return server->watcher.stop ? (fm_stop_request)*server->watcher.stop : FM_GO_ON;
}

static bool all_is_saved(const fm_server *server)
{
    return server->saved_round == finished_rounds(server);
}

static fm_status check_stop(const fm_server *server, fm_error *error)
{
    const fm_stop_request enough = all_is_saved(server) ? FM_STOP_SOON : FM_STOP_NOW;
    return stop_request(server) >= enough ? FM_STOP(error) : FM_OK;
}

fm_status fm_server_turn(fm_server *server, fm_error *error)
{
    FM_TRY(check_stop(server, error));
    FM_TRY(server->keeper.tend(server->keeper.context, error));
    if (!server->port)
        return FM_OK;
    FM_TRY(fm_switchboard_dispatch(&server->board, server->now, error));

    FM_OWNED(fm_parcel) parcel = {0};
    fm_caller caller;
    FM_TRY(fm_port_receive(server->port, &parcel, &caller, error));

    const double time = fm_clock_now();
    server->now += fmin(time - server->last_turn, LONGEST_TURN);
    server->last_turn = time;
    return parcel.owner
               ? fm_switchboard_take(&server->board, &caller, parcel.bytes, server->now, error)
               : FM_OK;
}

static fm_status save_states(const fm_server *server, fm_error *error)
{
    FM_TRY(server->keeper.save(server->keeper.context, error));
    FM_TRY(fm_aggregator_save(server->board.aggregator, error));

    const fm_list annexes = fm_aggregator_annexes(server->board.aggregator);
    for (size_t i = 0; i < annexes.count; i++) {
        const fm_node_state annex = {FM_FIRST_ANNEX + i, (fm_state *)annexes.items + i};
        if (fm_state_unsaved_bytes(annex.state) > 0)
            FM_TRY(fm_recorder_save(server->recorder, &annex, 1, error));
    }
    return fm_recorder_save(server->recorder, &(fm_node_state){0, server->state}, 1, error);
}

static size_t unsaved_bytes(const fm_server *server)
{
    const fm_keeper *keeper = &server->keeper;
    const fm_list annexes = fm_aggregator_annexes(server->board.aggregator);

    size_t bytes = fm_state_unsaved_bytes(server->state);
    for (size_t i = 0; i < annexes.count; i++)
        bytes += fm_state_unsaved_bytes((const fm_state *)annexes.items + i);
    return bytes + (keeper->unsaved_bytes ? keeper->unsaved_bytes(keeper->context) : 0);
}

fm_status fm_server_checkpoint(fm_server *server, fm_error *error)
{
    const size_t bytes = unsaved_bytes(server);
    const double began = fm_clock_now();

    FM_TRY(save_states(server, error));
    FM_TRY(fm_recorder_checkpoint(server->recorder, finished_rounds(server), error));
    fm_pace_note(&server->pace, bytes, began, fm_clock_now());
    server->saved_round = finished_rounds(server);
    return FM_OK;
}

static bool checkpoint_is_due(const fm_server *server)
{
    return !all_is_saved(server) &&
           (stop_request(server) == FM_STOP_SOON ||
            fm_pace_is_due(&server->pace, unsaved_bytes(server), fm_clock_now()));
}

/* The epsilon first, so that no checkpoint is ever ahead of it. */
static fm_status seal(fm_server *server, fm_error *error)
{
    FM_TRY(fm_recorder_spend(server->recorder, fm_aggregator_epsilon(server->board.aggregator),
                             error));
    return fm_server_checkpoint(server, error);
}

/* `report` is set once the round has ended, well or badly. */
static fm_status play_round(const fm_round_report **report, fm_server *server, fm_error *error)
{
    fm_aggregator *aggregator = server->board.aggregator;
    FM_TRY(check_stop(server, error));

    for (double before = server->now;;) {
        const double elapsed = server->board.reception ? server->now - before : 0;
        before = server->now;
        FM_TRY(fm_aggregator_advance(report, aggregator, elapsed, error));
        if (*report)
            return FM_OK;

        if (fm_aggregator_is_sealing(aggregator)) {
            FM_TRY(seal(server, error));
            continue;
        }

        if (server->watcher.progress)
            server->watcher.progress(server->watcher.context, fm_aggregator_progress(aggregator));
        FM_TRY(fm_server_turn(server, error));
    }
}

static fm_status run_round(fm_server *server, fm_error *error)
{
    const double began = fm_clock_now();
    const fm_round_report *ended = NULL;
    const fm_status status = play_round(&ended, server, error);
    if (!ended)
        return status;

    fm_round_report report = *ended;
    report.seconds = fm_clock_now() - began;
    FM_TRY(fm_recorder_add_round(server->recorder, &report, error));
    if (server->watcher.round)
        server->watcher.round(server->watcher.context, &report);

    /* A run that has diverged still has its best models. */
    server->diverged = report.has_diverged;
    if (server->diverged) {
        FM_TRY(save_states(server, error));
        FM_TRY(fm_recorder_diverge(server->recorder, report.round, error));
        server->saved_round = report.round;
    }
    return status;
}

fm_status fm_server_run(fm_server *server, size_t rounds, fm_error *error)
{
    server->saved_round = finished_rounds(server);
    while (finished_rounds(server) < rounds &&
           !fm_aggregator_is_out_of_patience(server->board.aggregator)) {
        if (checkpoint_is_due(server))
            FM_TRY(fm_server_checkpoint(server, error));
        FM_TRY(run_round(server, error));
    }
    return FM_OK;
}

fm_status fm_server_finish(fm_server *server, fm_error *error)
{
    fm_digest digest;
    FM_TRY(fm_aggregator_hash(&digest, server->board.aggregator, error));
    FM_TRY(save_states(server, error));
    return fm_recorder_finish(server->recorder, finished_rounds(server),
                              *digest.hex ? digest.hex : NULL, error);
}
