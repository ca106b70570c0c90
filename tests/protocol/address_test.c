/*
 * Which addresses are taken, and what becomes of them. Nothing here binds or dials past loopback.
 */
#include "base/file.h"
#include "protocol/runtime.h"
#include "tests/protocol/line.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static fm_status secure(fm_url *url, const char *text, bool insecure)
{
    assert_ok(fm_url_parse(url, text, &check_error));
    return fm_url_secure(url, false, insecure, &check_error);
}

TEST(a_malformed_url_is_refused_with_the_form_that_it_should_have)
{
    static const char *const cases[][2] = {
        {"ws://127.0.0.1:80", "expected tls+tcp://HOST:PORT"},
        {"tcp4://127.0.0.1:80", "expected tls+tcp://HOST:PORT"},
        {"127.0.0.1:80", "expected tls+tcp://HOST:PORT"},
        {"", "expected tls+tcp://HOST:PORT"},
        {"tcp://127.0.0.1", "expected HOST:PORT"},
        {"tcp://:80", "expected HOST:PORT"},
        {"tcp://::1:80", "expected HOST:PORT"},
        {"tcp://[localhost]:80", "expected HOST:PORT"},
        {"tcp://[:80", "expected HOST:PORT"},
        {"tcp://127.0.0.1;localhost:80", "expected HOST:PORT"},
        {"tcp://user@localhost:80", "expected HOST:PORT"},
        {"tcp://127.0.0.1:", "expected a port"},
        {"tcp://127.0.0.1:65536", "expected a port"},
        {"tcp://127.0.0.1:80/path", "expected a port"},
        {"tcp://127.0.0.1:90-80", "expected a port"},
        {"tcp://127.0.0.1:0-80", "expected a port"},
        {"ipc://", "expected a path"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        fm_url url;
        assert_refused(fm_url_parse(&url, cases[i][0], &check_error), cases[i][1]);
    }

    char text[200];
    fm_url url;
    snprintf(text, sizeof text, "ipc://%0108d", 0);
    assert_refused(fm_url_parse(&url, text, &check_error), "1 to 107 bytes");
}

TEST(plain_tcp_beyond_loopback_needs_insecure)
{
    static const char *const far[] = {"tcp://0.0.0.0:1",   "tcp://*:1",
                                      "tcp://0:1",         "tcp://[::]:1",
                                      "tcp://192.0.2.1:1", "tcp://[2001:db8::1]:1"};
    fm_url url;
    for (size_t i = 0; i < FM_COUNT(far); i++) {
        assert_refused(secure(&url, far[i], false), "--insecure");
        assert_ok(secure(&url, far[i], true));
    }

    assert_ok(secure(&url, "tcp://127.8.9.10:1", false));
    assert_ok(secure(&url, "tcp://[::1]:1", false));
    assert_ok(secure(&url, "tcp://localhost:1", false));
    assert_string_equal(fm_url_format(&url).text, "tcp://127.0.0.1:1");
}

TEST(both_ends_keep_to_that_rule)
{
    FM_OWNED(call) c = {0};
    assert_refused(call_try(&c, "tcp://192.0.2.1:7000"), "--insecure");

    /* Were the rule broken, the second URL would still keep the first from being bound. */
    FM_OWNED(fm_port) *port = NULL;
    const char *urls[] = {"tcp://192.0.2.1:7000", "malformed"};
    assert_refused(fm_port_create(&port, &(fm_port_options){.urls = {2, urls}}, &check_error),
                   "--insecure");
}

TEST(tls_and_certs_come_together_or_not_at_all)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    l.options.security.insecure = c.options.security.insecure = true;
    assert_refused(line_try(&l, ANY_TLS), "needs --certs");
    assert_refused(call_try(&c, "tls+tcp://127.0.0.1:1"), "needs --certs");

    l.options.security.certs = c.options.security.certs = "bundle";
    assert_refused(line_try(&l, ANY_TCP), "--certs would protect nothing");
    assert_refused(call_try(&c, "tcp://127.0.0.1:1"), "--certs would protect nothing");
}

TEST(a_link_needs_one_port)
{
    FM_OWNED(call) c = {0};
    assert_refused(call_try(&c, ANY_TCP), "name the one port");
    assert_refused(call_try(&c, "tcp://127.0.0.1:7000-7010"), "name the one port");
}

TEST(a_range_gives_its_first_free_port)
{
    FM_OWNED(line) first = {0};
    FM_OWNED(line) second = {0};
    FM_OWNED(call) c = {0};
    line_open(&first, "tcp://127.0.0.1:21000-21200");
    const unsigned taken = port_of(first.url.text);
    assert_failed(line_try(&second, first.url.text), "in use");
    assert_contains(check_error.message, first.url.text);

    line_open(&second, fm_phrase_of("tcp://127.0.0.1:%u-21400", taken).text);
    assert_in_range(port_of(second.url.text), taken + 1, 21400);
    round_trip(&second, &c);
}

TEST(ipv6_is_served_with_and_without_tls)
{
    FM_OWNED(line) plain = {0};
    FM_OWNED(call) c = {0};
    if (line_try(&plain, "tcp://[::1]:0") == FM_FAILED)
        skip();
    assert_contains(round_trip(&plain, &c).address, "[::1]:");

    FM_OWNED(line) safe = {.options.security.certs = "ca/hub"};
    FM_OWNED(call) alice = {.options.security.certs = "ca/alice"};
    make_authority("ca");
    issue_node("ca", "alice");
    line_open(&safe, "tls+tcp://[::1]:0");
    round_trip(&safe, &alice);
}

TEST(a_link_finds_a_restarted_port_without_an_error)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) c = {0};
    unsigned port;
    const int reservation = raw_reserve(&port);
    const fm_phrase url = fm_phrase_of("tcp://127.0.0.1:%u", port);
    line_open(&l, url.text);
    round_trip(&l, &c);

    /* The port closes first, and so its address is left in TIME_WAIT. */
    line_cleanup(&l);
    eventually(open_sockets() == 1);

    line_open(&l, url.text);
    round_trip(&l, &c);
    close(reservation);
}

TEST(the_socket_of_a_killed_port_is_taken_over_but_not_that_of_a_live_one)
{
    const struct sockaddr_un address = {AF_UNIX, "hub.sock"};
    const int dead = socket(AF_UNIX, SOCK_STREAM, 0);
    require(bind(dead, (const struct sockaddr *)&address, sizeof address) == 0);
    close(dead);

    FM_OWNED(line) l = {0};
    FM_OWNED(line) thief = {0};
    FM_OWNED(call) c = {0};
    line_open(&l, "ipc://hub.sock");
    assert_failed(line_try(&thief, "ipc://hub.sock"), "in use");
    round_trip(&l, &c);

    struct stat found;
    require(stat("hub.sock", &found) == 0);
    assert_int_equal(found.st_mode & ACCESSPERMS, 0660);
}

TEST(a_file_that_is_not_a_socket_is_left_alone)
{
    FM_OWNED(line) l = {0};
    write_text("notes", "mine");
    assert_refused(line_try(&l, "ipc://notes"), "not a socket");
    assert_true(fm_file_exists("notes"));
    assert_refused(line_try(&l, "ipc://nowhere/hub.sock"), "folder does not exist");
}

TEST(an_unsound_nng_serves_only_inproc)
{
    const bool sound = strncmp(nng_version(), "1.11.", 5) == 0 ||
                       (strncmp(nng_version(), "1.10.", 5) == 0 && nng_version()[5] != '0');
    FM_OWNED(fm_link) *link = NULL;
    assert_status(fm_link_create(&link, &(fm_link_options){.url = "ipc://hub.sock"}, &check_error),
                  sound ? FM_OK : FM_INVALID, "scripts/setup");
    assert_ok(fm_runtime_check(FM_SCHEME_INPROC, &check_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_malformed_url_is_refused_with_the_form_that_it_should_have),
        cmocka_unit_test(plain_tcp_beyond_loopback_needs_insecure),
        cmocka_unit_test(both_ends_keep_to_that_rule),
        cmocka_unit_test(tls_and_certs_come_together_or_not_at_all),
        cmocka_unit_test(a_link_needs_one_port),
        cmocka_unit_test(a_range_gives_its_first_free_port),
        sandboxed(ipv6_is_served_with_and_without_tls),
        cmocka_unit_test(a_link_finds_a_restarted_port_without_an_error),
        sandboxed(the_socket_of_a_killed_port_is_taken_over_but_not_that_of_a_live_one),
        sandboxed(a_file_that_is_not_a_socket_is_left_alone),
        cmocka_unit_test(an_unsound_nng_serves_only_inproc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
