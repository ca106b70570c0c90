/* Who is let in, and that whoever is not is told why, as is the aggregator's operator. */
#include "tests/deploy/fleet.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    GUEST = NODES + 1,
};

static void open_door(transport over)
{
    fleet_open(over, "");
    start_hub("");
    await_event(HUB, "listening: *");
}

static void start_guest(const char *flags)
{
    start_member(GUEST, "node --connect %s --data shares/node-1.npz --state guest %s", fleet_url(),
                 flags);
}

static void assert_turned_away(const char *flags, const char *reason)
{
    start_guest(flags);
    await_failure(GUEST, 2, fm_phrase_of("*%s*", reason).text);
    await_event(HUB, fm_phrase_of("refused*%s*", reason).text);
}

TEST(a_peer_without_a_certificate_is_refused_and_nothing_falls_back_to_plain_text)
{
    open_door(OVER_TLS);
    start_guest("");
    await_failure(GUEST, 2, "*TLS needs --certs*");

    FM_OWNED(SSL_CTX) *context = foreign_tls(NULL);
    FM_OWNED(SSL) *peer = SSL_new(context);
    const int file = raw_connect(fleet_url());
    require(SSL_set_fd(peer, file) == 1);
    assert_true(SSL_connect(peer) <= 0);
    close(file);
    await_event(HUB, "refused*has no certificate*");

    start_guest(fm_phrase_of("--connect %s", fleet_url() + strlen("tls+")).text);
    await_event(GUEST, "outage: *listens with TLS*");
    await_event(HUB, "refused*does not speak TLS*");
    assert_rows("SELECT name FROM nodes", "");
}

TEST(a_certificate_of_another_ca_is_refused)
{
    open_door(OVER_TLS);
    make_authority("other");
    issue_node("other", "node-1");

    /* The node's alert can be lost, and it does not dial again by itself. */
    for (int dials = 0; count_events(HUB, "refused*another CA*") == 0; dials++) {
        require(dials < MOST_DIALS);
        start_guest("--certs other/node-1");
        await_failure(GUEST, 2, "*the aggregator's certificate is not from our CA*");
    }
    assert_rows("SELECT name FROM nodes", "");
}

static int hang_up_first(__attribute__((unused)) int trusted, X509_STORE_CTX *check)
{
    const SSL *hub = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    shutdown(SSL_get_fd(hub), SHUT_RDWR);
    return 0;
}

/* As an aggregator that trusts no one. Leaves the connection open, so that no reset is sent. */
static int refuse_next(int listener, bool loses_alert)
{
    FM_OWNED(SSL_CTX) *context = foreign_tls("ca/hub");
    FM_OWNED(SSL) *hub = SSL_new(context);
    const int file = accept(listener, NULL, NULL);
    require(hub && SSL_set_fd(hub, file) == 1);

    SSL_set_verify(hub, SSL_VERIFY_PEER, loses_alert ? hang_up_first : NULL);
    assert_true(SSL_accept(hub) <= 0);
    return file;
}

TEST(a_node_whose_refusal_is_lost_on_the_way_suspects_it_and_dials_until_it_knows)
{
    fleet_open(OVER_TLS, "");
    unsigned port;
    const int listener = raw_listen(&port);
    start_node(1, fm_phrase_of("--connect tls+tcp://127.0.0.1:%u", port).text);

    close(refuse_next(listener, true));
    close(refuse_next(listener, true));
    await_event(1, "outage: *or refuses our certificate; see its log*");

    const int last = refuse_next(listener, false);
    await_failure(1, 2, "*the aggregator does not accept our certificate*");
    close(last);
    close(listener);
}

static void revoke_at_hub(const char *name)
{
    revoke_name("ca", name);
    copy_file("ca/crl.pem", "ca/hub/crl.pem");
}

TEST(a_revoked_certificate_is_refused)
{
    fleet_open(OVER_TLS, "");
    revoke_at_hub("node-1");
    start_hub("");
    assert_turned_away("--certs ca/node-1", "node-1 has been revoked");
    assert_rows("SELECT name FROM nodes", "");
}

TEST(a_node_that_is_revoked_during_a_run_is_sent_away_and_not_waited_for)
{
    fleet_open(OVER_TLS, ENDLESS);
    start_hub("");
    start_nodes("");
    await_round_of(NODES);

    revoke_at_hub("node-2");
    await_failure(2, 2, "*the certificate of node-2 has been revoked");
    await_event(HUB, "refused node-2: *revoked*");
    await_round_of(NODES - 1);
}

TEST(the_name_or_number_of_another_node_is_refused)
{
    open_door(OVER_TLS);
    start_node(1, "");
    await_event(1, "joined: *");

    assert_turned_away("--certs ca/node-2 --name node-1", "node-1 is the identity of another node");
    assert_turned_away("--certs ca/node-2 --id 1", "number 1 is the identity of another node");
    assert_turned_away("--certs ca/node-1", "node-1 is here already, with another state folder");
    assert_turned_away("--certs ca/node-2 --id 4", "there is no node 4");
    assert_rows("SELECT node, name FROM nodes", "1|node-1");
}

TEST(a_state_folder_goes_by_the_name_in_its_present_certificate)
{
    open_door(OVER_TLS);
    assert_turned_away("--certs ca/node-1 --name typo", "typo is the identity of another node");
    start_guest("--certs ca/node-2");
    await_event(HUB, "joined node-2: *");
}

TEST(nodes_without_names_or_numbers_are_given_lasting_ones_until_the_run_is_full)
{
    fleet_open(OVER_TCP, ENDLESS);
    start_hub("");
    for (size_t node = 1; node <= NODES; node++) {
        start_member(node, "node --connect %s --data shares/node-%zu.npz --state state-%zu",
                     fleet_url(), node, node);
        await_event(node, fm_phrase_of("joined: * as node %zu, *", node).text);
    }
    assert_turned_away("", "the run already has its 3 nodes");

    kill_member(2);
    start_again(2);
    await_event(2, "joined: * as node 2, *");
    assert_rows("SELECT count(DISTINCT name) FROM nodes", "3");
}

TEST(another_protocol_version_is_refused)
{
    /* The length, the request's number, and the start that all versions share. */
    static const char hello[] = "\0\0\0\0\0\0\0\x0c"
                                "\x80\0\0\1"
                                "FMEM\x63\0\0\0";
    open_door(OVER_TCP);
    const int file = raw_connect(fleet_url());
    raw_greet(file);
    raw_send(file, hello, sizeof hello - 1);

    uint8_t head[12];
    uint8_t body[FM_LARGEST_HEAD];
    require(recv(file, head, sizeof head, MSG_WAITALL) == sizeof head);
    const size_t size = fm_min((size_t)(head[6] << 8 | head[7]) - 4, sizeof body);
    require(recv(file, body, size, MSG_WAITALL) == (ssize_t)size);
    close(file);

    fm_message answer;
    assert_ok(fm_message_decode(&answer, (fm_bytes){body, size}, &check_error));
    assert_int_equal(answer.type, FM_MESSAGE_REFUSAL);
    assert_contains(answer.fault.reason, "protocol version 99");
    await_event(HUB, "refused*protocol version 99*");
}

/* The port is taken and the folder cannot be made, so nothing is bound or dialled either way. */
TEST(plain_tcp_beyond_loopback_needs_insecure)
{
    fleet_open(OVER_TCP, "");
    unsigned port;
    const int holder = raw_listen(&port);

    for (int insecure = 0; insecure < 2; insecure++) {
        const char *flag = insecure ? "--insecure" : "";
        start_member(HUB, "aggregator fleet.json --listen tcp://0.0.0.0:%u %s", port, flag);
        await_failure(HUB, insecure ? 1 : 2, insecure ? "*is in use*" : "*with --insecure");

        start_node(
            1, fm_phrase_of("--connect tcp://0.0.0.0:%u --state fleet.json %s", port, flag).text);
        await_failure(1, 2, insecure ? "cannot make the folder*" : "*with --insecure");
    }
    close(holder);
}

TEST(two_processes_cannot_share_a_state_folder_or_a_run)
{
    open_door(OVER_TCP);
    start_node(1, "");
    await_event(1, "joined: *");

    start_node(2, "--state state-1");
    await_failure(2, 2, "another process is using the state folder state-1*");
    start_member(GUEST, "aggregator fleet.json --listen tcp://127.0.0.1:0");
    await_failure(GUEST, 2, "run 1 in runs.db is still running in another process");
    start_member(GUEST, "aggregator --resume 1 --listen tcp://127.0.0.1:0");
    await_failure(GUEST, 2, "run 1 in runs.db is still running in another process");

    start_node(2, "");
    start_node(3, "");
    finish_fleet();
    assert_rows("SELECT id, status FROM runs", "1|finished");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(a_peer_without_a_certificate_is_refused_and_nothing_falls_back_to_plain_text),
        deployed(a_certificate_of_another_ca_is_refused),
        deployed(a_node_whose_refusal_is_lost_on_the_way_suspects_it_and_dials_until_it_knows),
        deployed(a_revoked_certificate_is_refused),
        deployed(a_node_that_is_revoked_during_a_run_is_sent_away_and_not_waited_for),
        deployed(the_name_or_number_of_another_node_is_refused),
        deployed(a_state_folder_goes_by_the_name_in_its_present_certificate),
        deployed(nodes_without_names_or_numbers_are_given_lasting_ones_until_the_run_is_full),
        deployed(another_protocol_version_is_refused),
        deployed(plain_tcp_beyond_loopback_needs_insecure),
        deployed(two_processes_cannot_share_a_state_folder_or_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
