#include "aggregator/switchboard.h"
#include "tests/support/rig.h"

static fm_status keep_answer(void *last, const fm_caller *caller, const fm_message *answer,
                             fm_error *error)
{
    (void)caller;
    (void)error;
    *(fm_message *)last = *answer;
    return FM_OK;
}

/* Requires the answer's type, and some of its reason. */
static void assert_answer(fm_switchboard *board, const fm_buffer *request, fm_message_type type,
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
    assert_answer(&board, &request, FM_MESSAGE_REFUSAL, "not a fedmeme message");

    assert_ok(
        fm_message_encode_head(&request, &(fm_message){.type = FM_MESSAGE_TASK}, &check_error));
    assert_answer(&board, &request, FM_MESSAGE_REFUSAL, "is not a request here");

    const fm_message poll = {.type = FM_MESSAGE_POLL, .served = {1, 4}};
    assert_ok(fm_message_encode_head(&request, &poll, &check_error));
    ((uint8_t *)request.data)[4] = 9;
    assert_answer(&board, &request, FM_MESSAGE_REFUSAL, "protocol version 9");

    assert_ok(fm_message_encode_head(&request, &poll, &check_error));
    assert_answer(&board, &request, FM_MESSAGE_TASK, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(bad_requests_are_refused_with_the_reason_and_harm_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
