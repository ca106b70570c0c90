/* A port's limits, and peers that do not keep to the protocol. */
#include "protocol/refusals.h"
#include "tests/protocol/line.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static const char FILLER[1024];

/* As nng frames it: its size in 64 bits, big-endian, and then the bytes. */
static void send_frame(int file, const char *bytes, size_t size)
{
    const uint64_t length = __builtin_bswap64(size);
    raw_send(file, &length, sizeof length);
    raw_send(file, bytes, size);
}

TEST(a_message_of_the_largest_size_passes_and_one_byte_more_is_refused)
{
    static const char *const urls[] = {"inproc://sizes", "ipc://hub.sock", ANY_TCP};
    for (size_t i = 0; i < FM_COUNT(urls); i++) {
        FM_OWNED(call) c = {.payload = {FILLER, 1000}};
        const fm_message fits = {FM_MESSAGE_POLL, .payload = c.payload};
        FM_OWNED(line) l = {.options.largest_message = fm_message_size(&fits)};
        line_open(&l, urls[i]);
        const fm_caller caller = round_trip(&l, &c);

        c.payload.size++;
        call_start(&c, l.url.text, 1);
        await_log(&l, fm_phrase_of("refused %s: it sent a message over the", caller.address).text);
        assert_failed(call_finish(&c), "the connection was closed");
        assert_int_equal(fm_port_count(l.port).refused, 1);
    }
}

TEST(a_link_takes_no_answer_over_its_limit)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {.options.largest_message = 16};
    line_open(&l, ANY_TCP);
    call_start(&c, l.url.text, 1);
    send_task(&l, await_poll(&l, 1), 1);
    assert_failed(call_finish(&c), "the answer is over the limit of 16");
}

TEST(a_connection_over_the_limit_is_refused_until_another_has_left)
{
    FM_OWNED(line) l = {.options.most_connections = 1};
    FM_OWNED(call) first = {0};
    FM_OWNED(call) second = {0};
    line_open(&l, ANY_TCP);
    round_trip(&l, &first);

    call_start(&second, l.url.text, 2);
    assert_failed(call_finish(&second), "");
    await_log(&l, "the limit of 1 connection is reached");
    assert_int_equal(times_logged("refused 127.0.0.1:"), 1);
    assert_int_equal(fm_port_count(l.port).connections, 1);

    call_cleanup(&first);
    eventually(fm_port_count(l.port).connections == 0);
    round_trip(&l, &second);
    call_cleanup(&second);
}

TEST(the_limit_on_open_files_is_raised_to_fit_the_connections)
{
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max > 500);
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, limit.rlim_max}) == 0);

    FM_OWNED(line) l = {.options.most_connections = 500};
    line_open(&l, "inproc://many");
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    assert_true(limit.rlim_cur > 500);
}

TEST(only_the_connection_that_is_over_the_rate_is_hasty)
{
    FM_OWNED(line) l = {.options.most_rate = 3};
    FM_OWNED(call) eager = {0};
    FM_OWNED(call) calm = {0};
    line_open(&l, "inproc://rate");

    size_t calls = 1;
    while (!round_trip(&l, &eager).hasty)
        require(calls++ < 1000);
    assert_true(calls > 3);
    assert_false(round_trip(&l, &calm).hasty);
}

TEST(an_allowance_refills_at_its_rate_up_to_its_burst)
{
    fm_allowance allowance = {0};
    const double times[] = {100, 100, 100, 100.25, 100.5, 100.5, 900, 900, 900};
    const bool taken[] = {true, true, false, false, true, false, true, true, false};
    for (size_t i = 0; i < FM_COUNT(times); i++)
        assert_int_equal(fm_allowance_take(&allowance, 2, 2, times[i]), taken[i]);
}

TEST(a_silent_connection_is_closed)
{
    FM_OWNED(line) l = {.options.idle_seconds = 0.2};
    line_open(&l, ANY_TCP);
    const int file = raw_connect(l.url.text);
    raw_greet(file);

    char byte;
    await_log(&l, "it was silent for over");
    assert_int_equal(times_logged("refused 127.0.0.1:"), 1);
    assert_int_equal(recv(file, &byte, 1, 0), 0);
    close(file);
}

static void keep_line(void *lines, const fm_log_entry *entry)
{
    fm_buffer_print(lines, "%s\n", entry->message);
}

TEST(a_flood_of_refusals_is_counted_in_full_and_logged_in_part)
{
    FM_OWNED(fm_buffer) lines = {0};
    fm_refusals refusals = {.log = {keep_line, &lines}};
    for (int i = 0; i < 10050; i++)
        fm_refusals_add(&refusals, 1000, "peer", "no");
    fm_refusals_catch_up(&refusals, 1001);
    assert_int_equal(refusals.total, 10050);
    assert_int_equal(lines.size, 50 * strlen("no\n"));

    fm_refusals_catch_up(&refusals, 1010);
    assert_contains(fm_buffer_text(&lines), "no\n10,000 more, too many to log\n");
}

TEST(odd_routes_and_bodies_arrive_aligned_or_not_at_all)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(fm_parcel) parcel = {0};
    line_open(&l, ANY_TCP);
    const int file = raw_connect(l.url.text);
    raw_greet(file);

    /* A route that never ends; one of three steps, with three bytes; and one with none. */
    send_frame(file, FILLER, 400);
    send_frame(file, "step\0\0\0\0\x80\0\0\1xyz", 15);
    send_frame(file, "\x80\0\0\2", 4);

    send_task(&l, await_request(&l, &parcel), 1);
    assert_int_equal(parcel.bytes.size, 3);
    assert_int_equal((uintptr_t)parcel.bytes.data % sizeof(float), 0);
    await_request(&l, &parcel);
    assert_int_equal(parcel.bytes.size, 0);

    /* Too short for any route. */
    send_frame(file, "x", 1);
    eventually(fm_port_count(l.port).connections == 0);
    line_idle(&l);
    close(file);
}

TEST(a_link_takes_only_the_answer_to_its_own_request)
{
    need_network();
    unsigned port;
    const int listener = raw_listen(&port);
    FM_OWNED(call) c = {0};
    call_start(&c, fm_phrase_of("tcp://127.0.0.1:%u", port).text, 1);

    const int file = accept(listener, NULL, NULL);
    raw_send(file, "\0SP\0\0\x31\0\0", 8);
    send_frame(file, "\x80\0\0\x09no", 6);
    send_frame(file, "step\x80\0\0\1no", 10);
    send_frame(file, "\x80\0\0\1yes", 7);

    assert_ok(call_finish(&c));
    assert_int_equal(c.answer.bytes.size, 3);
    close(file);
    close(listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_message_of_the_largest_size_passes_and_one_byte_more_is_refused),
        cmocka_unit_test(a_link_takes_no_answer_over_its_limit),
        cmocka_unit_test(a_connection_over_the_limit_is_refused_until_another_has_left),
        cmocka_unit_test(the_limit_on_open_files_is_raised_to_fit_the_connections),
        cmocka_unit_test(only_the_connection_that_is_over_the_rate_is_hasty),
        cmocka_unit_test(an_allowance_refills_at_its_rate_up_to_its_burst),
        cmocka_unit_test(a_silent_connection_is_closed),
        cmocka_unit_test(a_flood_of_refusals_is_counted_in_full_and_logged_in_part),
        cmocka_unit_test(odd_routes_and_bodies_arrive_aligned_or_not_at_all),
        cmocka_unit_test(a_link_takes_only_the_answer_to_its_own_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
