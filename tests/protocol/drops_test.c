/* Connections that end at any byte. This, and not its version, is the judge of an nng. */
#include "tests/protocol/line.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DROPS = 216,
    AT_ONCE = 24,
    MODEL_BYTES = 1 << 18,
};

static const char MODEL[MODEL_BYTES];

/*
 * If a connection closes between two pieces of a message that it is sending, nng 1.11 now and then
 * forgets to free that message, and does not say so. The other tests hold our own code to account.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:fm_wire_pack";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Stands between a link and the port, until the link has sent `budget` bytes. */
typedef struct relay {
    const char *port_url;
    size_t budget;
    fm_thread thread;
    int listener;
    bool resets; /* and does not just close */
} relay;

static bool pass_on(int from, int to, size_t *budget)
{
    char bytes[1 << 14];
    const ssize_t got = recv(from, bytes, fm_min(sizeof bytes, *budget), 0);
    if (got <= 0)
        return false;

    *budget -= (size_t)got;
    return send(to, bytes, (size_t)got, MSG_NOSIGNAL) == got && *budget > 0;
}

static void *run_relay(void *context)
{
    relay *r = context;
    const int link = accept(r->listener, NULL, NULL);
    const int port = raw_connect(r->port_url);

    size_t endless = SIZE_MAX;
    struct pollfd ends[] = {{link, POLLIN, 0}, {port, POLLIN, 0}};
    while (r->budget > 0 && poll(ends, 2, PATIENCE * 1000) > 0)
        if (!(ends[0].revents ? pass_on(link, port, &r->budget) : pass_on(port, link, &endless)))
            break;

    for (size_t i = 0; i < FM_COUNT(ends); i++) {
        setsockopt(ends[i].fd, SOL_SOCKET, SO_LINGER, &(struct linger){r->resets, 0},
                   sizeof(struct linger));
        close(ends[i].fd);
    }
    return NULL;
}

/* Every other one falls in or near the handshake, and the rest anywhere in the model. */
static size_t budget_of(size_t drop, size_t handshake)
{
    return drop % 2 == 0 ? drop * handshake / DROPS : drop * (MODEL_BYTES / DROPS);
}

static void drop_some(const line *l, const char *certs, size_t first)
{
    relay relays[AT_ONCE];
    call calls[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++) {
        unsigned port;
        relays[i] = (relay){l->url.text, budget_of(first + i, certs ? 1200 : 24),
                            .listener = raw_listen(&port), .resets = i % 3 == 0};
        assert_ok(fm_thread_start(&relays[i].thread, run_relay, &relays[i], &check_error));

        calls[i] = (call){.options.security.certs = certs, .payload = {MODEL, sizeof MODEL}};
        call_start(&calls[i], fm_phrase_of("%stcp://127.0.0.1:%u", certs ? "tls+" : "", port).text,
                   i);
    }

    /* To a link this is an aggregator that was killed, so it must want to try again. */
    for (size_t i = 0; i < AT_ONCE; i++) {
        assert_failed(call_finish(&calls[i]), "");
        call_cleanup(&calls[i]);
        fm_thread_join(&relays[i].thread);
        close(relays[i].listener);
    }
}

static void await_files(const line *l, size_t files)
{
    for (int tick = 0; open_files() > files || fm_port_count(l->port).connections > 0; tick++) {
        require(tick < TICKS_OF_PATIENCE);
        line_idle(l);
    }
}

static void survive_drops(line *l, const char *url, const char *certs)
{
    line_open(l, url);
    const size_t files = open_files();
    for (size_t first = 0; first < DROPS; first += AT_ONCE)
        drop_some(l, certs, first);

    await_files(l, files);

    call c = {.options.security.certs = certs, .payload = {MODEL, sizeof MODEL}};
    round_trip(l, &c);
    call_cleanup(&c);
    line_cleanup(l);
    eventually(open_files() < files);
}

TEST(hundreds_of_dropped_tcp_connections_leave_no_file_open_and_stop_nothing)
{
    line l = {0};
    survive_drops(&l, ANY_TCP, NULL);
}

TEST(hundreds_of_dropped_tls_connections_leave_no_file_open_and_stop_nothing)
{
    line l = {.options.security.certs = "ca/hub"};
    make_authority("ca");
    issue_node("ca", "alice");
    survive_drops(&l, ANY_TLS, "ca/alice");
}

/* Says all of its part of the handshake, and hangs up without waiting for the port's last word. */
static void drop_before_greeting(const line *l, SSL_CTX *context)
{
    SSL *peer = SSL_new(context);
    const int file = raw_connect(l->url.text);
    require(peer != NULL);
    SSL_set_bio(peer, BIO_new(BIO_s_mem()), BIO_new_socket(file, BIO_CLOSE));

    char bytes[4096];
    while (SSL_connect(peer) < 0 && SSL_get_state(peer) != TLS_ST_CW_FINISHED) {
        const ssize_t got = recv(file, bytes, sizeof bytes, 0);
        require(got > 0 && BIO_write(SSL_get_rbio(peer), bytes, (int)got) == got);
    }
    SSL_free(peer);
}

TEST(peers_that_drop_between_handshake_and_greeting_leave_no_file_open)
{
    FM_OWNED(line) l = {.options.security.certs = "ca/hub"};
    make_authority("ca");
    issue_node("ca", "alice");
    line_open(&l, ANY_TLS);
    const size_t files = open_files();

    FM_OWNED(SSL_CTX) *context = foreign_tls("ca/alice");
    for (int drop = 0; drop < 20; drop++)
        drop_before_greeting(&l, context);
    await_files(&l, files);

    FM_OWNED(call) c = {.options.security.certs = "ca/alice"};
    round_trip(&l, &c);
}

TEST(peers_that_leave_in_the_middle_of_their_answers_leave_no_file_open)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(fm_parcel) parcel = {0};
    line_open(&l, ANY_TCP);
    const size_t files = open_files();

    const fm_message task = {FM_MESSAGE_TASK, .payload = {MODEL, sizeof MODEL}};
    for (int drop = 0; drop < 100; drop++) {
        const int file = raw_connect(l.url.text);
        raw_greet(file);
        raw_send(file, "\0\0\0\0\0\0\0\4\x80\0\0\1", 12);

        char byte;
        const fm_caller caller = await_request(&l, &parcel);
        for (int copy = 0; copy < 32; copy++)
            assert_ok(fm_port_answer(l.port, &caller, &task, &check_error));
        require(recv(file, &byte, 1, 0) == 1);
        close(file);
    }
    eventually(open_files() <= files && fm_port_count(l.port).connections == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundreds_of_dropped_tcp_connections_leave_no_file_open_and_stop_nothing),
        sandboxed(hundreds_of_dropped_tls_connections_leave_no_file_open_and_stop_nothing),
        sandboxed(peers_that_drop_between_handshake_and_greeting_leave_no_file_open),
        cmocka_unit_test(peers_that_leave_in_the_middle_of_their_answers_leave_no_file_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
