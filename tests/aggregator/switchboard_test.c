#include "tests/aggregator/door.h"

static fm_status keep_answer(void *last, const fm_caller *caller, const fm_message *answer,
                             fm_error *error)
{
    (void)caller;
    (void)error;
    *(fm_message *)last = *answer;
    return FM_OK;
}

/* Requires the answer's type, and some of its reason. */
static void assert_reply(fm_switchboard *board, const fm_buffer *request, fm_message_type type,
                         const char *reason)
{
    fm_message *answer = board->outlet.context;
    *answer = (fm_message){0};
    assert_ok(
        fm_switchboard_take(board, &(fm_caller){0}, fm_buffer_bytes(request), 0, &check_error));
    assert_int_equal(answer->type, type);
    assert_contains(answer->fault.reason, reason);
}

TEST(bad_requests_are_refused_with_the_reason_and_harm_no_later_one)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, "");
    rig_advance(&r);

    fm_message answer;
    FM_OWNED(fm_switchboard) board = {{keep_answer, &answer}, .aggregator = r.aggregator};
    FM_OWNED(fm_buffer) request = {0};
    fm_buffer_print(&request, "GET / HTTP/1.1");
    assert_reply(&board, &request, FM_MESSAGE_REFUSAL, "not a fedmeme message");

    assert_ok(
        fm_message_encode_head(&request, &(fm_message){.type = FM_MESSAGE_TASK}, &check_error));
    assert_reply(&board, &request, FM_MESSAGE_REFUSAL, "is not a request here");

    const fm_message poll = {.type = FM_MESSAGE_POLL, .served = {1, 4}};
    assert_ok(fm_message_encode_head(&request, &poll, &check_error));
    ((uint8_t *)request.data)[4] = 9;
    assert_reply(&board, &request, FM_MESSAGE_REFUSAL, "protocol version 9");

    assert_ok(fm_message_encode_head(&request, &poll, &check_error));
    assert_reply(&board, &request, FM_MESSAGE_TASK, "");
}

/* The update of a node, with the key and the badge that the aggregator expects. */
static fm_message update_from(door *d, size_t node)
{
    static const float weights[272] = {3};
    fm_message update = door_request(d, FM_MESSAGE_UPDATE, node);
    update.key = door_ask(d, door_request(d, FM_MESSAGE_POLL, node)).key;
    update.payload = (fm_bytes){weights, sizeof weights};
    return update;
}

/* The pieces start at 0, 400 and 800. */
static fm_message piece_at(fm_message update, size_t offset)
{
    uint64_t fingerprint;
    assert_ok(fm_fingerprint(&fingerprint, update.payload, &check_error));
    return fm_piece_of(&update, fingerprint, (fm_extent){offset, fingerprint}, DOOR_PIECE_BYTES);
}

static void assert_more(door *d, fm_message piece, size_t have)
{
    const fm_message answer = door_ask(d, piece);
    assert_int_equal(answer.type, FM_MESSAGE_MORE);
    assert_int_equal(answer.have.size, have);
}

TEST(a_stranger_gets_its_task_as_often_as_it_asks_until_it_has_answered)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    fm_message poll = door_request(&d, FM_MESSAGE_POLL, 1);
    const fm_message first = door_ask(&d, poll);
    assert_int_equal(first.whole.size, 1088);
    assert_int_equal(first.payload.size, 400);

    poll.have = (fm_extent){800, first.whole.fingerprint};
    assert_int_equal(door_ask(&d, poll).payload.size, 288);

    /* An update that was made from another model is no answer. */
    fm_message update = update_from(&d, 1);
    update.key.basis++;
    assert_answer(door_ask(&d, update), FM_MESSAGE_TASK, "");
    update.key.basis--;
    assert_answer(door_ask(&d, update), FM_MESSAGE_NONE, "");
    assert_near(fm_aggregator_progress(d.rig.aggregator), 0.5, 0);
}

TEST(a_poll_is_held_until_another_comes_or_time_is_up_or_the_run_ends)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    const fm_message poll = door_request(&d, FM_MESSAGE_POLL, 1);
    assert_answer(door_ask(&d, update_from(&d, 1)), FM_MESSAGE_NONE, "");
    assert_answer(door_ask(&d, poll), FM_MESSAGE_WAIT, "");

    d.now = 9.5;
    assert_answer(door_dispatch(&d), FM_MESSAGE_NONE, "");
    d.now = 10;
    assert_answer(door_dispatch(&d), FM_MESSAGE_WAIT, "");

    assert_answer(door_ask(&d, poll), FM_MESSAGE_NONE, "");
    d.reception.ended = true;
    assert_answer(door_dispatch(&d), FM_MESSAGE_END, "");
    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_HEARTBEAT, 2)), FM_MESSAGE_END, "");
}

TEST(an_upload_takes_each_piece_once_and_in_order_while_others_wait)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    const fm_message one = update_from(&d, 1);
    const fm_message two = update_from(&d, 2);
    assert_more(&d, piece_at(one, 0), 400);
    assert_more(&d, piece_at(one, 0), 400);
    assert_more(&d, piece_at(one, 800), 400);
    assert_answer(door_ask(&d, piece_at(two, 0)), FM_MESSAGE_BUSY, "--max-uploads");
    assert_more(&d, piece_at(one, 400), 800);
    assert_answer(door_ask(&d, piece_at(one, 800)), FM_MESSAGE_NONE, "");

    /* A copy that comes after the end takes no slot. */
    assert_answer(door_ask(&d, piece_at(one, 0)), FM_MESSAGE_WAIT, "");
    assert_more(&d, piece_at(two, 0), 400);
}

TEST(an_upload_gives_way_once_it_has_stalled_or_its_node_has_left)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    const fm_message one = update_from(&d, 1);
    const fm_message two = update_from(&d, 2);
    assert_more(&d, piece_at(one, 0), 400);
    assert_more(&d, piece_at(one, 0), 400);

    d.now = DOOR_LEASE;
    assert_more(&d, piece_at(one, 0), 400);
    assert_answer(door_ask(&d, piece_at(two, 0)), FM_MESSAGE_BUSY, "");
    d.now++;
    assert_more(&d, piece_at(two, 0), 400);

    door_ask(&d, door_request(&d, FM_MESSAGE_LEAVE, 2));
    assert_more(&d, piece_at(one, 400), 0);
}

TEST(an_update_in_pieces_that_is_too_large_or_damaged_is_rejected)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=3 data.holdout=0");
    fm_message huge = piece_at(update_from(&d, 1), 0);
    huge.whole.size = (size_t)1 << 60;
    door_ask(&d, huge);
    assert_int_equal(fm_uploads_count(&d.board.uploads), 0);

    const fm_message update = update_from(&d, 2);
    for (size_t offset = 0; offset <= 800; offset += 400) {
        fm_message piece = piece_at(update, offset);
        piece.whole.fingerprint++;
        door_ask(&d, piece);
    }
    assert_int_equal(fm_uploads_count(&d.board.uploads), 0);
    door_ask(&d, update_from(&d, 3));

    const fm_round_report *report = rig_advance(&d.rig);
    require(report && report->rejection_count == 2);
    assert_contains(report->rejections[0].reason, "misshapen: 1152921504606846976 bytes, not 1088");
    assert_contains(report->rejections[1].reason, "damaged");
    assert_near(rig_first_weight(&d.rig), 3, 0);
}

TEST(a_slow_upload_keeps_its_slot_from_the_moment_that_a_piece_comes)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    const fm_message one = update_from(&d, 1);
    const fm_message two = update_from(&d, 2);
    fm_message knock = piece_at(one, 0);
    knock.payload.size = 0;
    assert_more(&d, knock, 0);

    d.now = 40;
    assert_more(&d, piece_at(one, 0), 400);
    d.now = 79;
    assert_answer(door_ask(&d, piece_at(two, 0)), FM_MESSAGE_BUSY, "");
    d.now = 80;
    assert_more(&d, piece_at(one, 400), 800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(bad_requests_are_refused_with_the_reason_and_harm_no_later_one),
        rigged(a_stranger_gets_its_task_as_often_as_it_asks_until_it_has_answered),
        rigged(a_poll_is_held_until_another_comes_or_time_is_up_or_the_run_ends),
        rigged(an_upload_takes_each_piece_once_and_in_order_while_others_wait),
        rigged(an_upload_gives_way_once_it_has_stalled_or_its_node_has_left),
        rigged(an_update_in_pieces_that_is_too_large_or_damaged_is_rejected),
        rigged(a_slow_upload_keeps_its_slot_from_the_moment_that_a_piece_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
