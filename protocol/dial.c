#include "protocol/dial.h"

#include "base/thread.h"
#include "protocol/wire.h"

#include <nng/protocol/reqrep0/req.h>

/* nng cannot be told not to dial again by itself, only to wait for up to this long first. */
static const nng_duration NEVER_MS = 1 << 29;

struct fm_dial {
    const fm_url *url;
    size_t largest_message;
    const char *party;
    nng_socket socket;
    fm_subscription subscription;

    /* Set by nng's threads. */
    atomic_uint heard; /* a bit for each kind of notice */
    atomic_int code;   /* of a dial that failed */
    atomic_uint pipe;  /* its number, once it is connected */
    atomic_bool over;
    fm_bell changed;
};

static bool has_heard(const fm_dial *dial, fm_notice_kind kind)
{
    return dial->heard & 1U << kind;
}

static const char *whom_of(const fm_dial *dial)
{
    return dial->party ? dial->party : "the aggregator";
}

static void on_notice(void *context, const fm_notice *notice)
{
    fm_dial *dial = context;
    dial->heard |= 1U << notice->kind;
    if (notice->kind == FM_NOTICE_DIAL_FAILED) {
        dial->code = notice->code;
        dial->over = true;
        fm_bell_ring(&dial->changed);
    }
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    fm_dial *dial = context;
    dial->pipe = pipe.id;
    if (event == NNG_PIPE_EV_REM_POST)
        dial->over = true;
    fm_bell_ring(&dial->changed);
}

static fm_status open_socket(fm_dial *dial, fm_error *error)
{
    const char *doing = "open a socket";
    FM_TRY(fm_wire_check(nng_req0_open_raw(&dial->socket), doing, error));

    const nng_socket socket = dial->socket;
    FM_TRY(fm_wire_check(nng_socket_set_ms(socket, NNG_OPT_SENDTIMEO, FM_TICK_MS), doing, error));
    FM_TRY(fm_wire_check(nng_socket_set_ms(socket, NNG_OPT_RECONNMINT, NEVER_MS), doing, error));
    FM_TRY(fm_wire_check(nng_socket_set_ms(socket, NNG_OPT_RECONNMAXT, 0), doing, error));
    FM_TRY(fm_wire_configure(socket, dial->largest_message, on_pipe, dial, error));

    dial->subscription = (fm_subscription){socket, .tls = dial->url->scheme == FM_SCHEME_TLS,
                                           .hear = on_notice, .context = dial};
    fm_subscription_start(&dial->subscription);
    return FM_OK;
}

static int start(const fm_dial *dial, const fm_tls *tls)
{
    nng_dialer dialer;
    int code = nng_dialer_create(&dialer, dial->socket, fm_url_format(dial->url).text);
    if (code == 0 && dial->url->scheme == FM_SCHEME_TLS)
        code = nng_dialer_set_ptr(dialer, NNG_OPT_TLS_CONFIG, tls->config);
    if (code != 0)
        return code;

    /* Within a process the result comes at once, also from an nng that has no log to tell it. */
    return nng_dialer_start(dialer, dial->url->scheme == FM_SCHEME_INPROC ? 0 : NNG_FLAG_NONBLOCK);
}

fm_status fm_dial_create(fm_dial **out, const fm_url *url, const fm_tls *tls,
                         size_t largest_message, const char *party, fm_error *error)
{
    FM_OWNED(fm_dial) *dial = NULL;
    FM_TRY(FM_NEW(dial, 1, error));
    fm_bell_init(&dial->changed);
    dial->url = url;
    dial->party = party;
    dial->largest_message = largest_message;
    FM_TRY(open_socket(dial, error));

    const int code = start(dial, tls);
    if (code != 0) {
        dial->code = code;
        return fm_dial_explain(dial, error);
    }

    *out = FM_MOVE(dial);
    return FM_OK;
}

void fm_dial_destroy(fm_dial *dial)
{
    if (!dial)
        return;

    fm_subscription_stop(&dial->subscription);
    nng_close(dial->socket);
    fm_bell_cleanup(&dial->changed);
    fm_free(dial);
}

nng_socket fm_dial_socket(const fm_dial *dial)
{
    return dial->socket;
}

bool fm_dial_await(fm_dial *dial)
{
    if (dial->pipe == 0 && !dial->over)
        fm_bell_await(&dial->changed, FM_TICK_MS / 1000.0);
    return dial->pipe != 0;
}

fm_status fm_dial_peer(fm_identity *peer, const fm_dial *dial, fm_error *error)
{
    const fm_status status = fm_runtime_peer(peer, (nng_pipe){dial->pipe}, error);
    return status != FM_OK && fm_dial_is_over(dial) ? fm_dial_explain(dial, error) : status;
}

bool fm_dial_is_over(const fm_dial *dial)
{
    const nng_pipe pipe = {dial->pipe};
    return dial->over ||
           (dial->url->scheme == FM_SCHEME_TLS && pipe.id != 0 && fm_runtime_has_ended(pipe));
}

/*
 * A peer that dies in mid-handshake sends neither a bad certificate nor an alert. But no alert does
 * not mean no refusal: nng closes without sending one that is queued behind an unfinished write,
 * and does not read one that a reset has overtaken. Only another dial can tell the two apart.
 */
static fm_status check_certificates(const fm_dial *dial, fm_error *error)
{
    const bool distrusted =
        has_heard(dial, FM_NOTICE_UNTRUSTED) || has_heard(dial, FM_NOTICE_WRONG_ROLE);
    if (distrusted && dial->party)
        return FM_REFUSE(error, "the certificate there is not from our CA, or has expired");
    if (distrusted)
        return FM_REFUSE(error,
                         "the aggregator's certificate is not from our CA, has expired, or was not "
                         "issued with `--host %s`; check --certs and the host's name",
                         dial->url->place);
    if (has_heard(dial, FM_NOTICE_REJECTED))
        return FM_REFUSE(error,
                         "%s does not accept our certificate, which is not from "
                         "its CA or by its clock has expired; get a new one from `fedmeme "
                         "certs issue`",
                         whom_of(dial));
    return FM_OK;
}

/* A notice of TLS may be about any connection of this process, but not about one never made. */
static bool has_met_someone(int code)
{
    return code != NNG_ECONNREFUSED && code != NNG_EADDRINVAL && code != NNG_EUNREACHABLE &&
           code != NNG_ETIMEDOUT;
}

static fm_status explain_code(const fm_dial *dial, fm_error *error)
{
    const int code = dial->code;
    const fm_scheme scheme = dial->url->scheme;
    switch (code) {
    case NNG_ECONNREFUSED:
    case NNG_ENOENT:
        return FM_FAIL(error, "nothing listens there; is %s running?", whom_of(dial));
    case NNG_EADDRINVAL:
        return FM_FAIL(error, "cannot find that host; check its name, and the network");
    case NNG_EPERM:
        return FM_FAIL(error, "this user may not connect there%s",
                       scheme == FM_SCHEME_IPC ? "; join the group that owns the socket" : "");
    case NNG_ECRYPTO:
        return FM_FAIL(error, "the other end does not speak TLS; does it listen on tcp:// and not "
                              "tls+tcp://?");
    case NNG_EPROTO:
    case NNG_ECONNSHUT:
    case NNG_ECONNRESET:
        return FM_FAIL(
            error, "the other end broke off the handshake: it has just stopped, is not %s, %s",
            whom_of(dial),
            scheme == FM_SCHEME_TLS ? "listens without TLS, or refuses our certificate; see its log"
                                    : "or listens with TLS");
    default:
        return FM_FAIL(error, "cannot connect: %s", nng_strerror(code));
    }
}

fm_status fm_dial_explain(const fm_dial *dial, fm_error *error)
{
    if (dial->code != 0) {
        if (has_met_someone(dial->code))
            FM_TRY(check_certificates(dial, error));
        return explain_code(dial, error);
    }

    if (has_heard(dial, FM_NOTICE_OVERSIZE))
        return FM_FAIL(error, "the answer is over the limit of %s",
                       fm_text_bytes(dial->largest_message).text);
    return FM_FAIL(
        error,
        "the connection was closed: %s has stopped, or its log names a limit that was reached",
        whom_of(dial));
}
