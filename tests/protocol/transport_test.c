/* Requests and answers between a port and its links. */
#include "tests/protocol/line.h"

#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A failed test leaves its port open, so no address is used twice. */
static void open_inproc(line *l)
{
    static int opened;
    line_open(l, fm_phrase_of("inproc://test-%d", opened++).text);
}

TEST(held_polls_can_be_answered_in_any_order)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) first = {0};
    FM_OWNED(call) second = {0};
    open_inproc(&l);
    call_start(&first, l.url.text, 1);
    const fm_caller one = await_poll(&l, 1);
    call_start(&second, l.url.text, 2);
    const fm_caller two = await_poll(&l, 2);

    send_task(&l, two, 2);
    assert_int_equal(answer_to(&second).to, 2);

    send_task(&l, one, 1);
    const fm_message task = answer_to(&first);
    assert_int_equal(task.to, 1);
    assert_string_equal(task.payload.data, "model");
}

TEST(a_port_that_no_one_calls_comes_back_empty)
{
    FM_OWNED(line) l = {0};
    open_inproc(&l);
    line_idle(&l);
}

TEST(one_port_serves_every_transport_at_once)
{
    const char *urls[] = {"inproc://all", "ipc://hub.sock", ANY_TCP, "tls+tcp://localhost:0"};
    const char *addresses[] = {"this process", "process ", "127.0.0.1:", ":"};
    need_network();
    make_authority("ca");
    issue_node("ca", "alice");

    FM_OWNED(line) l = {0};
    const fm_port_options options = {{FM_COUNT(urls), urls}, .security.certs = "ca/hub"};
    assert_ok(fm_port_create(&l.port, &options, &check_error));

    for (size_t i = 0; i < FM_COUNT(urls); i++) {
        const bool tls = i == 3;
        FM_OWNED(call) c = {.options.security.certs = tls ? "ca/alice" : NULL};
        l.url = fm_phrase_of("%s", fm_port_url(l.port, i));

        const fm_caller caller = round_trip(&l, &c);
        assert_contains(caller.address, addresses[i]);
        assert_string_equal(caller.name, tls ? "alice" : "");
        assert_string_equal(fm_link_name(c.link), caller.name);
        assert_false(caller.revoked || caller.hasty);
    }
}

TEST(a_stop_ends_the_call_under_way_and_all_later_ones)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    open_inproc(&l);
    call_start(&c, l.url.text, 1);
    const fm_caller gone = await_poll(&l, 1);

    c.stop = 1;
    assert_status(call_finish(&c), FM_STOPPED, "stopped");
    call_start(&c, l.url.text, 2);
    assert_status(call_finish(&c), FM_STOPPED, "stopped");
    send_task(&l, gone, 1);
}

TEST(a_stop_is_safe_at_any_point_of_a_call)
{
    FM_OWNED(line) l = {0};
    open_inproc(&l);

    for (int trial = 0; trial < 10; trial++) {
        call calls[16] = {0};
        for (size_t i = 0; i < FM_COUNT(calls); i++) {
            call_start(&calls[i], l.url.text, i);
            if (i % 2 == 1)
                sched_yield();
            calls[i].stop = 1;
        }
        for (size_t i = 0; i < FM_COUNT(calls); i++) {
            assert_status(call_finish(&calls[i]), FM_STOPPED, "");
            call_cleanup(&calls[i]);
        }
    }
}

TEST(a_stop_ends_a_dial_that_hangs)
{
    need_network();
    unsigned port;
    const int mute = raw_listen(&port);

    FM_OWNED(call) c = {0};
    call_start(&c, fm_phrase_of("tcp://127.0.0.1:%u", port).text, 1);
    const int taken = accept(mute, NULL, NULL);
    c.stop = 1;
    assert_status(call_finish(&c), FM_STOPPED, "");

    close(taken);
    close(mute);
}

TEST(after_a_timeout_the_connection_is_given_up_and_its_answer_is_dropped)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {.options.timeout = 1};
    open_inproc(&l);
    call_start(&c, l.url.text, 1);
    const fm_caller late = await_poll(&l, 1);
    assert_failed(call_finish(&c), "did not answer in 1");
    eventually(fm_port_count(l.port).connections == 0);

    fm_link_set_timeout(c.link, PATIENCE);
    call_start(&c, l.url.text, 2);
    const fm_caller next = await_poll(&l, 2);
    send_task(&l, late, 1);
    send_task(&l, next, 2);
    assert_int_equal(answer_to(&c).to, 2);
}

TEST(an_address_where_nothing_listens_is_named_and_can_be_tried_again)
{
    unsigned port;
    const int reservation = raw_reserve(&port);
    const fm_phrase tcp = fm_phrase_of("tcp://127.0.0.1:%u", port);
    const char *const urls[] = {"inproc://later", "ipc://later.sock", tcp.text};
    for (size_t i = 0; i < FM_COUNT(urls); i++) {
        FM_OWNED(line) l = {0};
        FM_OWNED(call) c = {0};
        line_open(&l, urls[i]);
        line_cleanup(&l);
        eventually(open_sockets() == 1);

        call_start(&c, urls[i], 1);
        assert_failed(call_finish(&c), fm_phrase_of("%s: nothing listens there", urls[i]).text);
        line_open(&l, urls[i]);
        round_trip(&l, &c);
    }
    close(reservation);
}

TEST(a_call_fails_when_its_connection_breaks)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    line_open(&l, ANY_TCP);
    call_start(&c, l.url.text, 1);
    await_poll(&l, 1);

    line_cleanup(&l);
    assert_failed(call_finish(&c), "the connection was closed");
}

TEST(an_answer_sent_just_before_the_port_closes_arrives_whole)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    FM_OWNED(fm_buffer) model = {0};
    line_open(&l, ANY_TCP);
    assert_ok(fm_buffer_zero(&model, 1 << 20, &check_error));
    memset(model.data, 7, model.size);

    call_start(&c, l.url.text, 1);
    const fm_caller caller = await_poll(&l, 1);
    const fm_message task = {FM_MESSAGE_TASK, .payload = fm_buffer_bytes(&model)};
    assert_ok(fm_port_answer(l.port, &caller, &task, &check_error));
    line_cleanup(&l);

    const fm_bytes payload = answer_to(&c).payload;
    assert_int_equal(payload.size, model.size);
    assert_memory_equal(payload.data, model.data, model.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(held_polls_can_be_answered_in_any_order),
        cmocka_unit_test(a_port_that_no_one_calls_comes_back_empty),
        sandboxed(one_port_serves_every_transport_at_once),
        cmocka_unit_test(a_stop_ends_the_call_under_way_and_all_later_ones),
        cmocka_unit_test(a_stop_is_safe_at_any_point_of_a_call),
        cmocka_unit_test(a_stop_ends_a_dial_that_hangs),
        cmocka_unit_test(after_a_timeout_the_connection_is_given_up_and_its_answer_is_dropped),
        sandboxed(an_address_where_nothing_listens_is_named_and_can_be_tried_again),
        cmocka_unit_test(a_call_fails_when_its_connection_breaks),
        cmocka_unit_test(an_answer_sent_just_before_the_port_closes_arrives_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
