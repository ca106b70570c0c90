#include "aggregator/switchboard.h"
#include "tests/support/rig.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

static const char URL[] = "inproc://switchboard-test";

enum {
    MOST_TICKS = 1200
};

/* Sends `request` as any nng client would, and requires the answer's type and some of its reason.
 */
static void assert_answer(fm_switchboard *board, fm_buffer *request, fm_message_type type,
                          const char *reason)
{
    nng_socket client;
    require(nng_req0_open(&client) == 0 && nng_dial(client, URL, NULL, 0) == 0);
    require(nng_send(client, request->data, request->size, 0) == 0);

    nng_msg *wire = NULL;
    for (size_t tick = 0; tick < MOST_TICKS && !wire; tick++) {
        assert_ok(fm_switchboard_listen(board, &check_error));
        nng_recvmsg(client, &wire, NNG_FLAG_NONBLOCK);
    }
    require(wire != NULL);

    fm_message answer;
    assert_ok(fm_message_decode(&answer, (fm_bytes){nng_msg_body(wire), nng_msg_len(wire)},
                                &check_error));
    assert_int_equal(answer.type, type);
    assert_contains(answer.fault.reason, reason);
    nng_msg_free(wire);
    nng_close(client);
}

TEST(bad_requests_are_refused_with_the_reason_and_harm_no_later_one)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_port) *port = NULL;
    const fm_round_report *report;
    rig_open(&r, "");
    assert_ok(fm_aggregator_advance(&report, r.aggregator, &check_error));
    assert_ok(fm_port_create(&port, &(fm_port_options){.urls = {1, (const char *[]){URL}}}, &check_error));

    FM_OWNED(fm_switchboard) board = {.port = port, .aggregator = r.aggregator};
    FM_OWNED(fm_buffer) request = {0};
    fm_buffer_print(&request, "GET / HTTP/1.1");
    assert_answer(&board, &request, FM_MESSAGE_REFUSAL, "not a fedmeme message");

    assert_ok(
        fm_message_encode_head(&request, &(fm_message){.type = FM_MESSAGE_TASK}, &check_error));
    assert_answer(&board, &request, FM_MESSAGE_REFUSAL, "expected a poll or an update");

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
