#include "protocol/dial.h"
#include "protocol/revocations.h"
#include "protocol/wire.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* nng marks the request's number, the last step of a route, with the top bit. */
static const uint32_t REQUEST_MARK = 0x80000000;

/* Seconds. A NAT may forget a connection that is quiet for longer, and tell neither end. */
static const double LONGEST_REST = 20;

struct fm_link {
    fm_link_options options;
    fm_url url;
    fm_tls tls;
    fm_revocations *revocations; /* only for a party under TLS */
    const atomic_bool *give_up;
    fm_dial *dial; /* NULL until the first call, and after one that failed */
    fm_buffer head;
    uint32_t calls;
    double ticks_left; /* of this call; not by the clock, so that it may be suspended for a night */
    double last_used;
};

/* Unlike fm_clock_now, it runs on while the host sleeps, as a NAT's clock does. */
static double seconds_since_boot(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec;
}

static const char *whom_of(const fm_link_options *options)
{
    return options->party.title ? options->party.title : "the aggregator";
}

static fm_status read_url(fm_url *url, const fm_link_options *options, fm_error *error)
{
    FM_TRY(fm_wire_read_url(url, options->url, options->security, error));
    if (fm_url_leaves_port_open(url))
        return FM_REFUSE(error, "name the one port that %s says it listens on", whom_of(options));
    if (options->security.certs && url->scheme != FM_SCHEME_TLS)
        return FM_REFUSE(error, "--certs would protect nothing here; dial tls+tcp://, or leave out "
                                "--certs");
    return FM_OK;
}

static fm_status load_certs(fm_link *link, const char *folder, fm_error *error)
{
    const bool to_party = link->options.party.title != NULL;
    const char *host = to_party ? FM_OFFICE_HOST : link->url.place;
    FM_TRY(fm_tls_load(&link->tls, folder, NNG_TLS_MODE_CLIENT, host, error));
    return to_party ? fm_revocations_create(&link->revocations, folder, error) : FM_OK;
}

fm_status fm_link_create(fm_link **out, const fm_link_options *options, fm_error *error)
{
    FM_OWNED(fm_link) *link = NULL;
    FM_TRY(FM_NEW(link, 1, error));
    link->options = *options;
    FM_TRY_IN(read_url(&link->url, options, error), error, "%s", options->url);

    fm_runtime_start(link->url.scheme == FM_SCHEME_INPROC ? FM_THREADS_MANY : FM_THREADS_FEW);
    if (options->security.certs)
        FM_TRY(load_certs(link, options->security.certs, error));

    *out = FM_MOVE(link);
    return FM_OK;
}

static void hang_up(fm_link *link)
{
    fm_dial_destroy(FM_MOVE(link->dial));
}

void fm_link_destroy(fm_link *link)
{
    if (!link)
        return;

    hang_up(link);
    fm_revocations_destroy(link->revocations);
    fm_tls_cleanup(&link->tls);
    fm_buffer_cleanup(&link->head);
    fm_free(link);
}

const char *fm_link_name(const fm_link *link)
{
    return link->tls.own.name;
}

static fm_status check_stop(const fm_link *link, fm_error *error)
{
    const bool stopped = link->options.stop && *link->options.stop;
    return stopped || (link->give_up && *link->give_up) ? FM_STOP(error) : FM_OK;
}

/* Counts a tick that has passed in vain, and says whether to wait for another. */
static fm_status carry_on(fm_link *link, bool over, fm_error *error)
{
    FM_TRY(check_stop(link, error));
    if (over)
        return fm_dial_explain(link->dial, error);
    if (--link->ticks_left <= 0)
        return FM_FAIL(error, "%s did not answer in %s", whom_of(&link->options),
                       fm_text_seconds(link->options.timeout).text);
    return FM_OK;
}

static fm_status ensure_dial(fm_link *link, fm_error *error)
{
    const bool stale =
        fm_url_has_port(&link->url) && seconds_since_boot() - link->last_used > LONGEST_REST;
    if (link->dial && !stale && !fm_dial_is_over(link->dial))
        return FM_OK;

    hang_up(link);
    return fm_dial_create(&link->dial, &link->url, &link->tls, link->options.largest_message,
                          link->options.party.title, error);
}

/* The handshake has shown only that it is someone with a certificate of our authority. */
static fm_status check_party(fm_link *link, fm_error *error)
{
    while (!fm_dial_await(link->dial))
        FM_TRY(carry_on(link, fm_dial_is_over(link->dial), error));
    if (!link->revocations)
        return FM_OK;

    fm_identity found;
    const fm_addressee *party = &link->options.party;
    FM_TRY(fm_dial_peer(&found, link->dial, error));
    if (strcmp(found.name, party->name) != 0)
        return FM_REFUSE(error, "the certificate there is %s's, and %s is %s", found.name,
                         party->title, party->name);

    fm_revocations_refresh(link->revocations, (fm_log){0});
    if (fm_revocations_has(link->revocations, found.serial))
        return FM_REFUSE(error, "the certificate of %s has been revoked", found.name);
    return FM_OK;
}

/* Takes the message if it succeeds. */
static fm_status send_request(fm_link *link, nng_msg **packed, fm_error *error)
{
    int code;
    while ((code = nng_sendmsg(fm_dial_socket(link->dial), *packed, 0)) == NNG_ETIMEDOUT)
        FM_TRY(carry_on(link, fm_dial_is_over(link->dial), error));
    FM_TRY(fm_wire_check(code, "send a request", error));

    *packed = NULL;
    return FM_OK;
}

static bool answers(const fm_parcel *parcel, fm_bytes asked)
{
    if (!parcel->owner)
        return false;

    const fm_bytes route = fm_wire_route(parcel);
    return route.size == asked.size && memcmp(route.data, asked.data, asked.size) == 0;
}

static fm_status await_answer(fm_link *link, fm_parcel *parcel, fm_bytes route, fm_error *error)
{
    for (;;) {
        /* Looked at first, as an answer may come just before the end. */
        const bool over = fm_dial_is_over(link->dial);
        FM_TRY(fm_wire_receive(parcel, fm_dial_socket(link->dial), error));
        if (answers(parcel, route))
            return FM_OK;
        FM_TRY(carry_on(link, over, error));
    }
}

static fm_status call(fm_link *link, fm_parcel *parcel, const fm_message *request, fm_error *error)
{
    const uint32_t number = __builtin_bswap32(++link->calls | REQUEST_MARK);
    const fm_bytes route = {&number, sizeof number};

    FM_OWNED(nng_msg) *packed = NULL;
    FM_TRY(fm_wire_pack(&packed, &link->head, route, request, error));
    fm_parcel_cleanup(parcel);

    FM_TRY(check_stop(link, error));
    FM_TRY(ensure_dial(link, error));
    if (link->options.party.title)
        FM_TRY(check_party(link, error));
    FM_TRY(send_request(link, &packed, error));
    return await_answer(link, parcel, route, error);
}

void fm_link_set_timeout(fm_link *link, double seconds)
{
    link->options.timeout = seconds;
}

void fm_link_set_give_up(fm_link *link, const atomic_bool *give_up)
{
    link->give_up = give_up;
}

fm_status fm_link_call(fm_link *link, fm_parcel *parcel, const fm_message *request, fm_error *error)
{
    link->ticks_left = ceil(link->options.timeout * 1000 / FM_TICK_MS);
    const fm_status status = call(link, parcel, request, error);
    link->last_used = seconds_since_boot();
    if (status == FM_OK)
        return FM_OK;

    /* A connection that has stalled once may never move again, and nng would not notice. */
    hang_up(link);
    fm_parcel_cleanup(parcel);
    if (status != FM_STOPPED)
        fm_error_prefix(error, "%s", link->options.url);
    return status;
}
