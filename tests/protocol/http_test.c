/* The pages, as a client with a bare socket sees them. */
#include "protocol/http.h"
#include "tests/protocol/line.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct reply {
    char text[2048];
} reply;

static reply ask_as(const fm_http *http, const char *host, const char *request, const char *rest)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n%s", request, host,
                    rest);

    reply got = {""};
    const int file = raw_connect(fm_http_url(http));
    raw_send(file, text.data, text.size);
    require(recv(file, got.text, sizeof got.text - 1, MSG_WAITALL) > 0);
    close(file);
    return got;
}

static reply ask_with(const fm_http *http, const char *request, const char *rest)
{
    return ask_as(http, "any", request, rest);
}

static reply ask(const fm_http *http, const char *request)
{
    return ask_with(http, request, "\r\n");
}

static fm_http *serve_health(void)
{
    fm_http *http = NULL;
    need_network();
    assert_ok(fm_http_create(&http, "0", &check_error));
    assert_ok(fm_http_publish(http, "/healthz", "ok\n", &check_error));
    return http;
}

TEST(a_page_is_served_as_it_was_last_published)
{
    FM_OWNED(fm_http) *http = serve_health();
    assert_contains(fm_http_url(http), "http://127.0.0.1:");
    assert_ok(fm_http_publish(http, "/metrics", "", &check_error));

    const reply first = ask(http, "GET /healthz");
    assert_contains(first.text, "HTTP/1.1 200");
    assert_contains(first.text, "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n");
    assert_contains(first.text, "\r\n\r\nok\n");

    assert_ok(fm_http_publish(http, "/healthz", "stalled\n", &check_error));
    const reply second = ask(http, "GET /healthz?probe=1");
    assert_contains(second.text, "HTTP/1.1 200");
    assert_contains(second.text, "\r\n\r\nstalled\n");
    assert_contains(ask(http, "GET /metrics").text, "Content-Length: 0\r\n");
}

TEST(head_gets_the_length_and_no_text)
{
    FM_OWNED(fm_http) *http = serve_health();
    const reply got = ask(http, "HEAD /healthz");
    assert_contains(got.text, "Content-Length: 3\r\n");
    assert_true(fm_text_ends_with(got.text, "\r\n\r\n"));
}

TEST(other_paths_and_methods_and_any_body_are_turned_away)
{
    FM_OWNED(fm_http) *http = serve_health();
    assert_contains(ask(http, "GET /").text, "HTTP/1.1 404");
    assert_contains(ask(http, "GET /health").text, "HTTP/1.1 404");
    assert_contains(ask(http, "GET /healthz/more").text, "HTTP/1.1 404");
    assert_contains(ask(http, "POST /healthz").text, "HTTP/1.1 405");
    assert_contains(ask_with(http, "GET /healthz", "Content-Length: 99999999999\r\n\r\n").text,
                    "HTTP/1.1 4");
}

TEST(clients_that_leave_halfway_leak_nothing)
{
    static const char request[] = "GET /healthz HTTP/1.1\r\nHost: any\r\n\r\n";
    FM_OWNED(fm_http) *http = serve_health();
    const size_t files = open_files();

    for (size_t drop = 0; drop < 100; drop++) {
        const int file = raw_connect(fm_http_url(http));
        raw_send(file, request, drop % sizeof request);
        close(file);
    }
    assert_contains(ask(http, "GET /healthz").text, "HTTP/1.1 200");
    eventually(open_files() <= files);
}

TEST(an_address_that_is_malformed_or_taken_is_named)
{
    need_network();
    FM_OWNED(fm_http) *http = NULL;
    assert_refused(fm_http_create(&http, "localhost", &check_error), "--http localhost: expected");
    assert_refused(fm_http_create(&http, "70000", &check_error), "expected a port");
    assert_refused(fm_http_create(&http, "", &check_error), "expected a port");
    assert_refused(fm_http_create(&http, "localhost:1-2", &check_error), "not a range");

    unsigned port;
    const int holder = raw_listen(&port);
    assert_failed(fm_http_create(&http, fm_phrase_of("127.0.0.1:%u", port).text, &check_error),
                  "in use");
    close(holder);
}

TEST(a_page_for_browsers_on_loopback_is_kept_from_foreign_names)
{
    static const char *const own[] = {"localhost", "LOCALHOST:9", "127.0.0.1:80", "[::1]:80"};
    static const char *const foreign[] = {"any", "localhost.example", "127.0.0.1.example:80"};

    FM_OWNED(fm_http) *http = NULL;
    assert_ok(fm_http_create_for_browsers(&http, "0", &check_error));
    assert_ok(fm_http_publish_as(http, "/", "text/html", "<p>", &check_error));

    for (size_t i = 0; i < FM_COUNT(own); i++)
        assert_contains(ask_as(http, own[i], "GET /", "\r\n").text, "Content-Type: text/html\r\n");
    for (size_t i = 0; i < FM_COUNT(foreign); i++)
        assert_contains(ask_as(http, foreign[i], "GET /", "\r\n").text, "HTTP/1.1 403");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_is_served_as_it_was_last_published),
        cmocka_unit_test(head_gets_the_length_and_no_text),
        cmocka_unit_test(other_paths_and_methods_and_any_body_are_turned_away),
        cmocka_unit_test(clients_that_leave_halfway_leak_nothing),
        cmocka_unit_test(an_address_that_is_malformed_or_taken_is_named),
        cmocka_unit_test(a_page_for_browsers_on_loopback_is_kept_from_foreign_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
