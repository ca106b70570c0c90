/* Connections that end at any byte, against an aggregator at work. */
#include "tests/deploy/fleet.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    DROPS = 210,
    GREETING_BYTES = 8,
    LENGTH_BYTES = 8,
    MESSAGE_BYTES = 1 << 16,
};

/* nng's greeting, the length of a message, and the message. */
static const char STREAM[GREETING_BYTES + LENGTH_BYTES + MESSAGE_BYTES] =
    "\0SP\0\0\x30\0\0\0\0\0\0\0\1\0\0\x80\0\0\1";

/* Every other one falls in or near the greeting, and the rest anywhere in the message. */
static size_t bytes_before(size_t drop)
{
    return drop % 2 == 0 ? drop / 2 % 24 : drop * (MESSAGE_BYTES / DROPS);
}

static void send_part_of_hello(SSL *peer, int file, size_t drop)
{
    char *hello;
    SSL_set_bio(peer, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    require(SSL_connect(peer) < 0);
    const size_t size = (size_t)BIO_get_mem_data(SSL_get_wbio(peer), &hello);
    raw_send(file, hello, fm_min(drop * 2, size));
}

/* A listener that is being renewed may turn a connection away, so any step here may fail. */
static void talk_tls(SSL_CTX *context, int file, size_t drop)
{
    FM_OWNED(SSL) *peer = SSL_new(context);
    require(peer != NULL);
    if (drop % 5 < 2)
        send_part_of_hello(peer, file, drop);
    else if (SSL_set_fd(peer, file) == 1 && SSL_connect(peer) == 1 && bytes_before(drop) > 0)
        (void)SSL_write(peer, STREAM, (int)bytes_before(drop));
}

static void drop_one(SSL_CTX *context, size_t drop)
{
    const int file = raw_connect(fleet_url());
    if (context)
        talk_tls(context, file, drop);
    else
        raw_send(file, STREAM, bytes_before(drop));

    const struct linger reset = {.l_onoff = drop % 3 == 0};
    require(setsockopt(file, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0);
    close(file);
}

static void survive_drops(transport over)
{
    fleet_open(over, ENDLESS);
    start_hub("--max-connections 400 --lease 600");
    await_event(HUB, "waiting: *");
    const size_t files = open_files_of(program_of(HUB)->pid);

    start_nodes("");
    await_round_of(NODES);

    /* The round stands open meanwhile, which leaves the processors to the drops. */
    signal_member(3, SIGSTOP);
    FM_OWNED(SSL_CTX) *context = over == OVER_TLS ? foreign_tls("ca/node-1") : NULL;
    for (size_t drop = 0; drop < DROPS; drop++)
        drop_one(context, drop);

    signal_member(3, SIGCONT);
    await_round_of(NODES);
    assert_rows("SELECT reason FROM rejections", "");

    stop_member(1);
    start_again(1);
    await_event(1, "trained: *");
    for (size_t node = 1; node <= NODES; node++)
        stop_member(node);
    eventually(open_files_of(program_of(HUB)->pid) <= files);
    stop_member(HUB);
}

TEST(hundreds_of_dropped_tcp_connections_leak_nothing_and_stop_nothing)
{
    survive_drops(OVER_TCP);
}

TEST(hundreds_of_dropped_tls_connections_leak_nothing_and_stop_nothing)
{
    survive_drops(OVER_TLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(hundreds_of_dropped_tcp_connections_leak_nothing_and_stop_nothing),
        deployed(hundreds_of_dropped_tls_connections_leak_nothing_and_stop_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
