/*
 * Who gets in, and what both ends are told of those who do not.
 *
 * nng does not say which end a failed handshake was at. So where both are ours, the link is in a
 * process of its own, as a node's is: this program again, given a URL, a bundle and its patience.
 *
 * The alert by which one end tells the other of a refusal can be lost, so the end that is to be
 * told gets as many dials as it needs. The end that refuses gets one.
 */
#include "base/file.h"
#include "protocol/messenger.h"
#include "tests/protocol/line.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static fm_status dial(const char *url, const char *certs, double patience, fm_error *error)
{
    FM_OWNED(fm_messenger) messenger = {
        {url, {.certs = *certs ? certs : NULL}, .timeout = PATIENCE}, .patience = patience};
    fm_message answer;
    FM_TRY(fm_messenger_open(&messenger, error));
    return fm_messenger_ask(&answer, &messenger, &(fm_message){.type = FM_MESSAGE_POLL}, error);
}

static _Noreturn void be_child(char *const *words)
{
    fm_error error = {""};
    const fm_status status = dial(words[1], words[2], strtod(words[3], NULL), &error);
    write_text("said", error.message);
    _exit((int)status);
}

enum {
    ONCE = 0 /* as a patience */
};

/* Fills check_error with what the child said. */
static fm_status dial_apart(const char *start, const line *l, const char *certs, int patience)
{
    fm_phrase words[] = {fm_phrase_of("/proc/self/exe"),
                         fm_phrase_of("%s:%u", start, port_of(l->url.text)),
                         fm_phrase_of("%s", certs), fm_phrase_of("%d", patience)};
    char *const list[] = {words[0].text, words[1].text, words[2].text, words[3].text, NULL};

    pid_t child;
    int status;
    require(posix_spawn(&child, list[0], NULL, NULL, list, environ) == 0);
    require(waitpid(child, &status, 0) == child && WIFEXITED(status));

    FM_OWNED(fm_buffer) said = {0};
    assert_ok(fm_file_read(&said, "said", SIZE_MAX, &check_error));
    fm_error_set(&check_error, "%s", fm_buffer_text(&said));
    return (fm_status)WEXITSTATUS(status);
}

/* For a bundle that a link would not even try. */
static bool gets_in(const line *l, const char *certs)
{
    FM_OWNED(SSL_CTX) *context = foreign_tls(certs);
    FM_OWNED(SSL) *peer = SSL_new(context);
    const int file = raw_connect(l->url.text);
    require(peer && SSL_set_fd(peer, file) == 1);

    const bool in = SSL_connect(peer) == 1;
    close(file);
    return in;
}

#define TLS_HOST "tls+tcp://127.0.0.1"

static void open_hub(line *l)
{
    make_authority("ca");
    issue_node("ca", "alice");
    l->options.security.certs = "ca/hub";
    line_open(l, ANY_TLS);
}

TEST(a_peer_without_a_certificate_is_refused)
{
    FM_OWNED(line) l = {0};
    open_hub(&l);
    assert_false(gets_in(&l, NULL));
    await_log(&l, "refused -: a peer has no certificate");
    assert_true(gets_in(&l, "ca/alice"));
}

TEST(a_node_of_another_authority_refuses_the_aggregator)
{
    FM_OWNED(line) l = {0};
    open_hub(&l);
    make_authority("other");
    issue_node("other", "alice");
    for (int dials = 0; times_logged("it belongs to another CA") == 0; dials++) {
        require(dials < MOST_DIALS);
        assert_refused(dial_apart(TLS_HOST, &l, "other/alice", ONCE),
                       "the aggregator's certificate is not from our CA");
    }
}

TEST(a_certificate_of_another_authority_is_refused)
{
    FM_OWNED(line) l = {0};
    open_hub(&l);
    make_authority("other");
    issue_node("other", "alice");

    /* It trusts both, and so gets as far as showing its own. */
    FM_OWNED(fm_buffer) both = {0};
    FM_OWNED(fm_buffer) ours = {0};
    assert_ok(fm_file_read(&both, "other/ca.pem", SIZE_MAX, &check_error));
    assert_ok(fm_file_read(&ours, "ca/ca.pem", SIZE_MAX, &check_error));
    fm_buffer_append(&both, ours.data, ours.size);
    write_bytes("other/alice/ca.pem", fm_buffer_bytes(&both));

    assert_refused(dial_apart(TLS_HOST, &l, "other/alice", PATIENCE),
                   "does not accept our certificate");
    await_log(&l, "a peer's certificate is not from our CA, or has expired");
}

TEST(an_expired_certificate_is_refused)
{
    FM_OWNED(line) l = {0};
    open_hub(&l);
    issue_dated("ca", "bob", "old", NULL, 2);
    assert_false(gets_in(&l, "old"));
    await_log(&l, "or has expired");
}

TEST(an_aggregators_certificate_does_not_pass_for_a_nodes)
{
    FM_OWNED(line) l = {0};
    open_hub(&l);
    assert_false(gets_in(&l, "ca/hub"));
    await_log(&l, "is not a node's");
}

TEST(a_node_named_as_the_host_does_not_pass_for_the_aggregator)
{
    FM_OWNED(call) c = {.options.security.certs = "ca/alice"};
    make_authority("ca");
    issue_node("ca", "alice");
    issue_node("ca", "127.0.0.1");

    unsigned port;
    const int listener = raw_listen(&port);
    call_start(&c, fm_phrase_of(TLS_HOST ":%u", port).text, 1);

    FM_OWNED(SSL_CTX) *context = foreign_tls("ca/127.0.0.1");
    FM_OWNED(SSL) *poser = SSL_new(context);
    const int file = accept(listener, NULL, NULL);
    require(poser && SSL_set_fd(poser, file) == 1);
    assert_true(SSL_accept(poser) <= 0);
    assert_refused(call_finish(&c), "the aggregator's certificate");
    close(file);
    close(listener);
}

TEST(an_aggregator_is_refused_under_a_name_that_its_certificate_lacks)
{
    FM_OWNED(line) l = {.options.security.certs = "named"};
    make_authority("ca");
    issue_node("ca", "alice");
    issue_dated("ca", "hub", "named", "localhost", 0);
    line_open(&l, ANY_TLS);
    assert_refused(dial_apart(TLS_HOST, &l, "ca/alice", ONCE), "`--host 127.0.0.1`");
}

TEST(plain_tcp_and_tls_do_not_mix)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(line) plain = {0};
    open_hub(&l);
    assert_failed(dial_apart("tcp://127.0.0.1", &l, "", ONCE), "listens with TLS");
    await_log(&l, "a peer does not speak TLS");

    line_open(&plain, ANY_TCP);
    assert_failed(dial_apart(TLS_HOST, &plain, "ca/alice", ONCE), " TLS");
}

static fm_status use_bundle(const char *certs)
{
    FM_OWNED(call) c = {.options.security.certs = certs};
    return call_try(&c, TLS_HOST ":1");
}

TEST(a_bundle_that_cannot_work_is_refused_before_any_dial)
{
    make_authority("ca");
    make_authority("other");
    issue_node("ca", "alice");
    assert_refused(use_bundle("nowhere"), "cannot find nowhere/cert.pem");
    assert_refused(use_bundle("ca/hub"), "this is an aggregator's certificate");

    FM_OWNED(line) l = {.options.security.certs = "ca/alice"};
    assert_refused(line_try(&l, ANY_TLS), "this is a node's certificate");

    issue_dated("ca", "bob", "old", NULL, 2);
    issue_dated("ca", "bob", "tomorrow", NULL, -1);
    issue_dated("ca", "bob", "early", NULL, -3);
    assert_refused(use_bundle("old"), "old: cert.pem expired at 2");
    assert_ok(use_bundle("tomorrow"));
    assert_refused(use_bundle("early"), "is this host's clock right?");

    copy_file("other/ca.pem", "ca/alice/ca.pem");
    assert_refused(use_bundle("ca/alice"), "not signed by ca.pem");
    copy_file("old/key.pem", "ca/alice/key.pem");
    assert_refused(use_bundle("ca/alice"), "not the key of cert.pem");
    write_text("ca/alice/key.pem", "");
    assert_refused(use_bundle("ca/alice"), "not a private key");
    require(chmod("ca/alice/key.pem", 0640) == 0);
    assert_refused(use_bundle("ca/alice"), "chmod 600 ca/alice/key.pem");
    write_text("ca/alice/cert.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n");
    assert_refused(use_bundle("ca/alice"), "damaged certificate");
    write_text("ca/alice/cert.pem", "");
    assert_refused(use_bundle("ca/alice"), "holds no certificate");
}

TEST(a_revocation_reaches_an_open_connection_and_spares_a_later_certificate)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(call) old = {.options.security.certs = "ca/alice"};
    FM_OWNED(call) renewed = {.options.security.certs = "renewed"};
    open_hub(&l);
    const fm_caller before = round_trip(&l, &old);
    assert_false(before.revoked);

    revoke_name("ca", "alice");
    await_log(&l, "read ca/hub/crl.pem: 1 certificate revoked");
    const fm_caller after = round_trip(&l, &old);
    assert_true(after.revoked);
    assert_string_equal(after.address, before.address);

    issue_dated("ca", "alice", "renewed", NULL, 0);
    const fm_caller again = round_trip(&l, &renewed);
    assert_false(again.revoked);
    assert_string_equal(again.name, "alice");
    call_cleanup(&old);
    call_cleanup(&renewed);
}

TEST(many_handshakes_at_once_all_succeed)
{
    FM_OWNED(line) l = {0};
    FM_OWNED(fm_parcel) parcel = {0};
    open_hub(&l);

    call calls[48];
    for (size_t i = 0; i < FM_COUNT(calls); i++) {
        calls[i] = (call){.options.security.certs = "ca/alice"};
        assert_ok(call_try(&calls[i], l.url.text));
    }
    for (size_t i = 0; i < FM_COUNT(calls); i++)
        call_start(&calls[i], l.url.text, i);
    for (size_t i = 0; i < FM_COUNT(calls); i++)
        send_task(&l, await_request(&l, &parcel), 1);
    for (size_t i = 0; i < FM_COUNT(calls); i++) {
        assert_ok(call_finish(&calls[i]));
        call_cleanup(&calls[i]);
    }
}

int main(int count, char **words)
{
    if (count == 4)
        be_child(words);

    const struct CMUnitTest tests[] = {
        sandboxed(a_peer_without_a_certificate_is_refused),
        sandboxed(a_node_of_another_authority_refuses_the_aggregator),
        sandboxed(a_certificate_of_another_authority_is_refused),
        sandboxed(an_expired_certificate_is_refused),
        sandboxed(an_aggregators_certificate_does_not_pass_for_a_nodes),
        sandboxed(a_node_named_as_the_host_does_not_pass_for_the_aggregator),
        sandboxed(an_aggregator_is_refused_under_a_name_that_its_certificate_lacks),
        sandboxed(plain_tcp_and_tls_do_not_mix),
        sandboxed(a_bundle_that_cannot_work_is_refused_before_any_dial),
        sandboxed(a_revocation_reaches_an_open_connection_and_spares_a_later_certificate),
        sandboxed(many_handshakes_at_once_all_succeed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
