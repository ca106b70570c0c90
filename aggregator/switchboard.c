#include "aggregator/switchboard.h"

/* Seconds. A poll that is answered now and then shows its host that the aggregator lives. */
static const double LONGEST_POLL = 10;

typedef struct poll {
    fm_caller caller;
    fm_node_range served;
    uint64_t run;
    fm_extent have;
    double until;
    fm_task_key early; /* of an update that came between two trainings, and is to come again */
} poll;

static fm_status answer(const fm_switchboard *board, const fm_caller *caller,
                        const fm_message *message, fm_error *error)
{
    return board->outlet.answer(board->outlet.context, caller, message, error);
}

static bool is_wanted(const void *aggregator, size_t node, fm_task_key key)
{
    return !fm_task_key_before(key, fm_aggregator_key(aggregator, node));
}

/* Leaves `task` as it is if the node has none. */
static void find_task(fm_message *task, const fm_switchboard *board, size_t node)
{
    if (board->aggregator)
        fm_aggregator_task_of(task, board->aggregator, node);
}

/* Leaves `reply` as it is if there is no news. */
static void news_for_stranger(fm_message *reply, const fm_switchboard *board, const poll *asked)
{
    const fm_reception *reception = board->reception;
    fm_enrolment *node = fm_registry_find(&reception->registry, asked->served.first);
    if (asked->run != reception->stamp || fm_enrolment_has_left(node))
        reply->type = FM_MESSAGE_STALE;
    else if (fm_reception_dismisses(reception, node))
        reply->type = FM_MESSAGE_END;
    else
        find_task(reply, board, node->node);

    const fm_standing standing = reply->type == FM_MESSAGE_TASK ? FM_WORKING : FM_IDLE;
    if (fm_enrolment_is_present(node) && node->standing != standing)
        fm_registry_mark(node, standing);
    if (reply->type == FM_MESSAGE_TASK && fm_task_key_same(reply->key, asked->early))
        *reply = (fm_message){.type = FM_MESSAGE_MORE};
    *reply = fm_piece_of(reply, reply->key.basis, asked->have, reception->piece_bytes);
}

fm_status fm_switchboard_dispatch(fm_switchboard *board, double now, fm_error *error)
{
    if (board->reception)
        fm_reception_tend(board->reception, now);
    if (board->aggregator)
        fm_uploads_keep(&board->uploads, is_wanted, board->aggregator);

    poll *polls = board->held.data;
    for (size_t i = board->held.size / sizeof *polls; i-- > 0;) {
        fm_message reply = {.type = FM_MESSAGE_WAIT};
        if (board->reception)
            news_for_stranger(&reply, board, &polls[i]);
        else
            fm_aggregator_take_task(&reply, board->aggregator, polls[i].served);
        if (reply.type == FM_MESSAGE_WAIT && now < polls[i].until)
            continue;

        FM_TRY(answer(board, &polls[i].caller, &reply, error));
        board->held.size -= sizeof *polls;
        polls[i] = polls[board->held.size / sizeof *polls];
    }
    return FM_OK;
}

static fm_status hold(fm_switchboard *board, poll asked, fm_error *error)
{
    fm_buffer_append(&board->held, &asked, sizeof asked);
    return fm_buffer_check(&board->held, error);
}

static fm_status take_from_worker(fm_switchboard *board, const fm_caller *caller,
                                  const fm_message *request, double now, fm_error *error)
{
    /* The next task goes out first, so that the worker trains while its update is merged. */
    FM_TRY(hold(board, (poll){*caller, request->served, .until = now + LONGEST_POLL}, error));
    FM_TRY(fm_switchboard_dispatch(board, now, error));
    return request->type == FM_MESSAGE_UPDATE
               ? fm_aggregator_receive(board->aggregator, request, error)
               : FM_OK;
}

/* Leaves `update` whole or with a fault; or else says in `reply` what is to come next. */
static fm_status assemble(fm_message *reply, fm_message *update, fm_switchboard *board, double now,
                          fm_error *error)
{
    const size_t largest = fm_aggregator_largest_update(board->aggregator, update->from);
    if (update->whole.size > largest) {
        fm_reject(&update->fault, "", "misshapen: %zu bytes, not %zu", update->whole.size, largest);
        return FM_OK;
    }

    const fm_extent *have;
    const fm_status status = fm_uploads_add(&have, &board->uploads, update, now, error);
    if (status == FM_INVALID) {
        fm_reject(&update->fault, "", "%s", error->message);
        return FM_OK;
    }
    FM_TRY(status);

    if (!have) {
        *reply = fm_message_saying(FM_MESSAGE_BUSY,
                                   "as many uploads are on their way as --max-uploads allows");
    } else if (fm_is_piece(update)) {
        *reply = (fm_message){FM_MESSAGE_MORE, .have = *have};
    }
    return FM_OK;
}

static void tell_if_late(fm_visit *visit, const fm_switchboard *board)
{
    const fm_task_key key = visit->request->key;
    if (board->aggregator && key.round > visit->node->last_round &&
        !is_wanted(board->aggregator, visit->node->node, key)) {
        visit->answer.type = FM_MESSAGE_WAIT;
        fm_reject(&visit->answer.fault, "", "round %zu went on without this node's update",
                  key.round);
    }
}

/* An update for any task but the one that the node has now is no more than a poll. */
static fm_status take_update(fm_visit *visit, fm_switchboard *board, fm_error *error)
{
    fm_message update = *visit->request;
    fm_message task = {0};
    find_task(&task, board, update.from);
    if (task.type != FM_MESSAGE_TASK || !fm_task_key_same(task.key, update.key)) {
        tell_if_late(visit, board);
        return FM_OK;
    }

    if (fm_is_piece(&update))
        FM_TRY(assemble(&visit->answer, &update, board, visit->now, error));
    if (visit->answer.type != FM_MESSAGE_NONE)
        return FM_OK;

    visit->node->last_round = update.key.round;
    FM_TRY(fm_aggregator_receive(board->aggregator, &update, error));
    fm_uploads_release(&board->uploads, update.from);
    return FM_OK;
}

/* A node has one poll held at most: an older one is let go, in case it is the live one. */
static fm_status hold_for_stranger(fm_switchboard *board, const fm_visit *visit, fm_error *error)
{
    const double longest = fmin(LONGEST_POLL, board->reception->registry.lease / 3);
    const fm_message *request = visit->request;
    const poll asked = {
        .caller = *visit->caller,
        .served = {visit->node->node, 1},
        .run = request->key.run,
        .have = request->have,
        .until = visit->now + longest,
        .early = request->type == FM_MESSAGE_UPDATE ? request->key : (fm_task_key){0},
    };

    poll *polls = board->held.data;
    for (size_t i = 0; i < board->held.size / sizeof *polls; i++) {
        if (polls[i].served.first == asked.served.first) {
            FM_TRY(answer(board, &polls[i].caller, &(fm_message){.type = FM_MESSAGE_WAIT}, error));
            polls[i] = asked;
            return FM_OK;
        }
    }
    return hold(board, asked, error);
}

void fm_switchboard_excuse(fm_switchboard *board, size_t node)
{
    if (board->aggregator) {
        fm_aggregator_excuse(board->aggregator, node);
        fm_uploads_release(&board->uploads, node);
    }
}

static fm_status take_from_stranger(fm_switchboard *board, fm_visit *visit, fm_error *error)
{
    FM_TRY(fm_reception_take(board->reception, visit, error));
    FM_ASSERT(visit->node || visit->answer.type != FM_MESSAGE_NONE);
    if (visit->node && fm_enrolment_has_left(visit->node))
        fm_switchboard_excuse(board, visit->node->node);

    const fm_message_type type = visit->answer.type ? FM_MESSAGE_NONE : visit->request->type;
    if (type == FM_MESSAGE_UPDATE)
        FM_TRY(take_update(visit, board, error));
    if (type == FM_MESSAGE_HEARTBEAT) {
        visit->answer.type = fm_reception_dismisses(board->reception, visit->node)
                                 ? FM_MESSAGE_END
                                 : FM_MESSAGE_WAIT;
        if (board->aggregator)
            visit->answer.key = fm_aggregator_key(board->aggregator, visit->node->node);
    }

    return visit->answer.type ? answer(board, visit->caller, &visit->answer, error)
                              : hold_for_stranger(board, visit, error);
}

static fm_status read_request(fm_message *request, fm_bytes wire, bool from_stranger,
                              fm_error *error)
{
    FM_TRY(fm_message_decode(request, wire, error));

    const fm_message_type type = request->type;
    const bool at_the_door = type == FM_MESSAGE_HELLO || type == FM_MESSAGE_JOIN ||
                             type == FM_MESSAGE_FETCH || type == FM_MESSAGE_HEARTBEAT ||
                             type == FM_MESSAGE_LEAVE || type == FM_MESSAGE_LOOK_UP;
    if (type == FM_MESSAGE_POLL || type == FM_MESSAGE_UPDATE || (at_the_door && from_stranger))
        return FM_OK;
    return FM_REFUSE(error, "a message of type %d is not a request here", type);
}

fm_status fm_switchboard_take(fm_switchboard *board, const fm_caller *caller, fm_bytes wire,
                              double now, fm_error *error)
{
    fm_message request;
    fm_error cause;
    fm_visit visit = {caller, &request, .now = now};
    if (read_request(&request, wire, board->reception != NULL, &cause) == FM_OK)
        return board->reception ? take_from_stranger(board, &visit, error)
                                : take_from_worker(board, caller, &request, now, error);

    if (board->reception)
        fm_reception_turn_away(board->reception, &visit, FM_MESSAGE_REFUSAL, cause.message);
    else
        visit.answer = fm_message_saying(FM_MESSAGE_REFUSAL, cause.message);
    return answer(board, caller, &visit.answer, error);
}

void fm_switchboard_cleanup(fm_switchboard *board)
{
    /* A stranger must not take a run that has only stopped for one that has ended. */
    const poll *polls = board->held.data;
    const fm_message last = {.type = board->reception ? FM_MESSAGE_WAIT : FM_MESSAGE_END};

    fm_error unsent;
    for (size_t i = 0; i < board->held.size / sizeof *polls; i++)
        if (answer(board, &polls[i].caller, &last, &unsent) != FM_OK)
            break;
    fm_buffer_cleanup(&board->held);
    fm_uploads_cleanup(&board->uploads);
}
