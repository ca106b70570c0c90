#include "base/text.h"
#include "base/thread.h"
#include "protocol/transport.h"
#include "tests/support/check.h"

#include <sched.h>

enum {
    PATIENCE = 30,
    TICKS_OF_PATIENCE = PATIENCE * 20,
};

/* One end each of a new address. A failed test leaves its port open, so none is used twice. */
typedef struct line {
    fm_phrase url;
    fm_port *port;
} line;

static void line_open(line *l)
{
    static int opened;
    l->url = fm_phrase_of("inproc://test-%d", opened++);
    assert_ok(fm_port_create(&l->port, l->url.text, &check_error));
}

static void line_cleanup(line *l)
{
    fm_port_destroy(l->port);
}

/* A poll on a thread of its own. */
typedef struct call {
    fm_link *link;
    fm_message request;
    pthread_t thread;
    fm_parcel answer;
    fm_status status;
    fm_error error;
} call;

static void *make_call(void *context)
{
    call *c = context;
    c->status = fm_link_call(c->link, &c->answer, &c->request, PATIENCE, &c->error);
    return NULL;
}

static void call_start(call *c, const line *l, size_t from)
{
    c->request = (fm_message){FM_MESSAGE_POLL, .from = from};
    if (!c->link)
        assert_ok(fm_link_create(&c->link, l->url.text, &check_error));
    assert_ok(fm_thread_start(&c->thread, make_call, c, &check_error));
}

static fm_message answer_to(call *c)
{
    fm_message answer;
    pthread_join(c->thread, NULL);
    assert_int_equal(c->status, FM_OK);
    assert_ok(fm_message_decode(&answer, c->answer.bytes, &check_error));
    return answer;
}

static void call_cleanup(call *c)
{
    fm_parcel_cleanup(&c->answer);
    fm_link_destroy(c->link);
}

static fm_caller await_poll(const line *l, size_t from)
{
    FM_OWNED(fm_parcel) parcel = {0};
    fm_caller caller;
    for (int tick = 0; tick < TICKS_OF_PATIENCE && !parcel.owner; tick++)
        assert_ok(fm_port_receive(l->port, &parcel, &caller, &check_error));

    fm_message request;
    assert_ok(fm_message_decode(&request, parcel.bytes, &check_error));
    assert_int_equal(request.from, from);
    return caller;
}

static void send_task(const line *l, fm_caller caller, size_t to)
{
    const fm_message task = {FM_MESSAGE_TASK, .to = to, .payload = {"model", 6}};
    assert_ok(fm_port_answer(l->port, &caller, &task, &check_error));
}

TEST(held_polls_can_be_answered_in_any_order)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) first = {0};
    FM_OWNED(call) second = {0};
    line_open(&l);
    call_start(&first, &l, 1);
    const fm_caller one = await_poll(&l, 1);
    call_start(&second, &l, 2);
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
    FM_OWNED(fm_parcel) parcel = {0};
    fm_caller caller;
    line_open(&l);
    assert_ok(fm_port_receive(l.port, &parcel, &caller, &check_error));
    assert_int_equal(parcel.bytes.size, 0);
}

TEST(hanging_up_ends_the_call_under_way_and_all_later_ones)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    line_open(&l);
    call_start(&c, &l, 1);
    const fm_caller gone = await_poll(&l, 1);

    fm_link_hang_up(c.link);
    pthread_join(c.thread, NULL);
    assert_int_equal(c.status, FM_STOPPED);
    assert_status(fm_link_call(c.link, &c.answer, &c.request, PATIENCE, &check_error), FM_STOPPED,
                  "stopped");
    send_task(&l, gone, 1);
}

TEST(hanging_up_is_safe_at_any_point_of_a_call)
{
    FM_OWNED(line) l = {0};
    line_open(&l);

    for (int trial = 0; trial < 10; trial++) {
        call calls[16] = {0};
        for (size_t i = 0; i < FM_COUNT(calls); i++) {
            call_start(&calls[i], &l, i);
            if (i % 2 == 1)
                sched_yield();
            fm_link_hang_up(calls[i].link);
        }
        for (size_t i = 0; i < FM_COUNT(calls); i++) {
            pthread_join(calls[i].thread, NULL);
            assert_int_equal(calls[i].status, FM_STOPPED);
            call_cleanup(&calls[i]);
        }
    }
}

TEST(patience_runs_out_and_the_late_answer_is_not_taken_for_the_next)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {.request = {FM_MESSAGE_POLL, .from = 1}};
    line_open(&l);
    assert_ok(fm_link_create(&c.link, l.url.text, &check_error));
    assert_failed(fm_link_call(c.link, &c.answer, &c.request, 0.05, &check_error),
                  "did not answer");
    send_task(&l, await_poll(&l, 1), 1);

    call_start(&c, &l, 2);
    send_task(&l, await_poll(&l, 2), 2);
    assert_int_equal(answer_to(&c).to, 2);
}

TEST(an_address_that_is_taken_or_unanswered_is_named)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(fm_port) *second = NULL;
    FM_OWNED(fm_link) *link = NULL;
    line_open(&l);
    assert_failed(fm_port_create(&second, l.url.text, &check_error), l.url.text);
    assert_failed(fm_link_create(&link, "inproc://no-one", &check_error), "inproc://no-one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(held_polls_can_be_answered_in_any_order),
        cmocka_unit_test(a_port_that_no_one_calls_comes_back_empty),
        cmocka_unit_test(hanging_up_ends_the_call_under_way_and_all_later_ones),
        cmocka_unit_test(hanging_up_is_safe_at_any_point_of_a_call),
        cmocka_unit_test(patience_runs_out_and_the_late_answer_is_not_taken_for_the_next),
        cmocka_unit_test(an_address_that_is_taken_or_unanswered_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
