#include "aggregator/switchboard.h"

#include "base/clock.h"

/* Seconds. A poll that is answered now and then shows its host that the aggregator lives. */
static const double LONGEST_POLL = 10;

typedef struct poll {
    fm_caller caller;
    fm_node_range served;
    double since;
} poll;

static fm_status refuse(fm_switchboard *board, const fm_caller *caller, const char *reason,
                        fm_error *error)
{
    fm_message refusal = {.type = FM_MESSAGE_REFUSAL};
    fm_reject(&refusal.fault, "", "%s", reason);
    return fm_port_answer(board->port, caller, &refusal, error);
}

fm_status fm_switchboard_listen(fm_switchboard *board, fm_error *error)
{
    FM_OWNED(fm_parcel) parcel = {0};
    poll asked;
    FM_TRY(fm_port_receive(board->port, &parcel, &asked.caller, error));
    if (!parcel.owner)
        return FM_OK;

    fm_message request;
    fm_error cause;
    if (fm_message_decode(&request, parcel.bytes, &cause) != FM_OK)
        return refuse(board, &asked.caller, cause.message, error);
    if (request.type != FM_MESSAGE_POLL && request.type != FM_MESSAGE_UPDATE)
        return refuse(board, &asked.caller, "expected a poll or an update", error);

    asked.served = request.served;
    asked.since = fm_clock_now();
    fm_buffer_append(&board->held, &asked, sizeof asked);
    FM_TRY(fm_buffer_check(&board->held, error));

    /* The next task goes out first, so that the worker trains while its update is merged. */
    FM_TRY(fm_switchboard_dispatch(board, error));
    if (request.type == FM_MESSAGE_UPDATE)
        FM_TRY(fm_aggregator_receive(board->aggregator, &request, error));
    return FM_OK;
}

fm_status fm_switchboard_dispatch(fm_switchboard *board, fm_error *error)
{
    poll *polls = board->held.data;
    const double now = fm_clock_now();

    for (size_t i = board->held.size / sizeof *polls; i-- > 0;) {
        fm_message answer = {.type = FM_MESSAGE_WAIT};
        if (!fm_aggregator_take_task(&answer, board->aggregator, polls[i].served) &&
            now - polls[i].since < LONGEST_POLL)
            continue;

        FM_TRY(fm_port_answer(board->port, &polls[i].caller, &answer, error));
        board->held.size -= sizeof *polls;
        polls[i] = polls[board->held.size / sizeof *polls];
    }
    return FM_OK;
}

void fm_switchboard_cleanup(fm_switchboard *board)
{
    const poll *polls = board->held.data;
    const fm_message end = {.type = FM_MESSAGE_END};

    fm_error unsent;
    for (size_t i = 0; i < board->held.size / sizeof *polls; i++)
        if (fm_port_answer(board->port, &polls[i].caller, &end, &unsent) != FM_OK)
            break;
    fm_buffer_cleanup(&board->held);
}
