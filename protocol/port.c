#include "base/clock.h"
#include "protocol/connections.h"
#include "protocol/listen.h"
#include "protocol/revocations.h"
#include "protocol/wire.h"

#include <math.h>
#include <nng/protocol/reqrep0/rep.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* nng takes an answer at once and queues it for its peer, so this is never reached. */
    SEND_MS = 60000,

    /* Beside the connections: those in their handshake, the database, and HTTP. */
    SPARE_FILES = 1024,
};

/* Seconds between looks at silent connections, and under TLS at revocations and ended ones. */
static const double AGE_EVERY = 0.1;
static const double TEND_EVERY = 1;

struct fm_port {
    fm_log log;
    fm_listener *listeners;
    size_t listener_count;
    fm_tls tls;
    fm_revocations *revocations; /* NULL without TLS */
    fm_connections *connections;
    nng_socket socket;
    fm_subscription subscription;
    fm_buffer head;
    double aged;
    double tended;
};

static fm_status read_urls(fm_listener *listeners, const fm_port_options *options, fm_error *error)
{
    const char *const *texts = options->urls.items;
    bool has_tls = false;
    for (size_t i = 0; i < options->urls.count; i++) {
        fm_url *url = &listeners[i].url;
        FM_TRY_IN(fm_wire_read_url(url, texts[i], options->security, error), error, "%s", texts[i]);
        has_tls |= url->scheme == FM_SCHEME_TLS;
    }

    if (options->security.certs && !has_tls)
        return FM_REFUSE(error, "--certs would protect nothing, as no URL is tls+tcp://; listen "
                                "on one, or leave out --certs");
    return FM_OK;
}

static fm_status load_certs(fm_port *port, const fm_port_options *options, fm_error *error)
{
    const char *folder = options->security.certs;
    const char *host = options->is_office ? FM_OFFICE_HOST : NULL;
    FM_TRY(fm_tls_load(&port->tls, folder, NNG_TLS_MODE_SERVER, host, error));
    FM_TRY(fm_revocations_create(&port->revocations, folder, error));
    return options->crl_copy
               ? fm_revocations_keep(port->revocations, options->crl_copy, options->log, error)
               : FM_OK;
}

static void allow_files(size_t connections, fm_log log)
{
    struct rlimit limit;
    const size_t wanted = fm_min(connections, SIZE_MAX - SPARE_FILES) + SPARE_FILES;
    if (connections == 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;

    limit.rlim_cur = fm_min(wanted, limit.rlim_max);
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur <= connections)
        fm_log_write(log, FM_WARNING, "limit", NULL,
                     "this process may not open enough files for %s; raise `ulimit -Hn`, or "
                     "LimitNOFILE under systemd",
                     fm_text_amount(connections, "connection").text);
}

static fm_status open_socket(fm_port *port, const fm_port_options *options, fm_error *error)
{
    const char *doing = "open a socket";
    FM_TRY(fm_connections_create(&port->connections, options, error));
    FM_TRY(fm_wire_check(nng_rep0_open_raw(&port->socket), doing, error));
    FM_TRY(
        fm_wire_check(nng_socket_set_ms(port->socket, NNG_OPT_SENDTIMEO, SEND_MS), doing, error));
    FM_TRY(fm_wire_configure(port->socket, options->largest_message, fm_connections_on_pipe,
                             port->connections, error));

    port->subscription =
        (fm_subscription){port->socket, .tls = port->tls.config != NULL,
                          .hear = fm_connections_on_notice, .context = port->connections};
    fm_subscription_start(&port->subscription);
    return FM_OK;
}

fm_status fm_port_create(fm_port **out, const fm_port_options *options, fm_error *error)
{
    const size_t count = options->urls.count;
    if (count == 0)
        return FM_REFUSE(error, "name an address to listen on with --listen");

    fm_runtime_start(FM_THREADS_MANY);
    FM_OWNED(fm_port) *port = NULL;
    FM_TRY(FM_NEW(port, 1, error));
    FM_TRY(FM_NEW(port->listeners, count, error));
    port->listener_count = count;
    port->log = options->log;
    port->aged = port->tended = fm_clock_now();

    /* All is checked before anything is bound. */
    FM_TRY(read_urls(port->listeners, options, error));
    if (options->security.certs)
        FM_TRY(load_certs(port, options, error));
    allow_files(options->most_connections, options->log);
    FM_TRY(open_socket(port, options, error));

    const char *const *texts = options->urls.items;
    for (size_t i = 0; i < count; i++) {
        fm_listener *listener = &port->listeners[i];
        listener->socket = port->socket;
        listener->tls = &port->tls;
        FM_TRY_IN(fm_listener_start(listener, error), error, "%s", texts[i]);
    }

    *out = FM_MOVE(port);
    return FM_OK;
}

/* nng drops what it has not sent when its socket closes, and cannot say whether that is any. */
static void linger(fm_port *port)
{
    while (port->connections && fm_connections_are_sending(port->connections))
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

void fm_port_destroy(fm_port *port)
{
    if (!port)
        return;

    linger(port);
    fm_subscription_stop(&port->subscription);
    nng_close(port->socket);

    fm_connections_destroy(port->connections);
    fm_revocations_destroy(port->revocations);
    fm_tls_cleanup(&port->tls);
    fm_buffer_cleanup(&port->head);
    for (size_t i = 0; i < port->listener_count; i++)
        fm_listener_cleanup(&port->listeners[i]);
    fm_free(port->listeners);
    fm_free(port);
}

const char *fm_port_url(const fm_port *port, size_t index)
{
    FM_ASSERT(index < port->listener_count);
    return port->listeners[index].bound.text;
}

const char *fm_port_name(const fm_port *port)
{
    return port->tls.own.name;
}

bool fm_port_has_revoked(const fm_port *port, uint64_t serial)
{
    return port->revocations && serial != 0 && fm_revocations_has(port->revocations, serial);
}

fm_port_counts fm_port_count(fm_port *port)
{
    return fm_connections_count(port->connections);
}

static void keep_house(fm_port *port)
{
    const double now = fm_clock_now();

    /* Time in which the port was busy or suspended, and so not listening, is no peer's silence. */
    if (now - port->aged >= AGE_EVERY) {
        fm_connections_age(port->connections, fmin(now - port->aged, 2 * AGE_EVERY));
        port->aged = now;
    }

    if (port->revocations && now - port->tended >= TEND_EVERY) {
        fm_revocations_refresh(port->revocations, port->log);
        for (size_t i = 0; i < port->listener_count; i++)
            fm_listener_tend(&port->listeners[i], port->log);

        /* After the listeners, so that those it closes are gone by their next look. */
        fm_connections_sweep(port->connections);
        port->tended = now;
    }
}

/* False if the request is to be dropped. */
static bool identify(fm_port *port, fm_caller *caller, const fm_parcel *parcel)
{
    const fm_bytes route = fm_wire_route(parcel);
    if (route.size > sizeof caller->route ||
        !fm_connections_hear(port->connections, caller, nng_msg_get_pipe(parcel->owner),
                             parcel->bytes.size))
        return false;

    caller->size = route.size;
    memcpy(caller->route, route.data, route.size);
    caller->revoked = *caller->name && fm_revocations_has(port->revocations, caller->serial);
    return true;
}

fm_status fm_port_receive(fm_port *port, fm_parcel *parcel, fm_caller *caller, fm_error *error)
{
    *caller = (fm_caller){0};
    FM_TRY(fm_wire_receive(parcel, port->socket, error));
    keep_house(port);

    if (parcel->owner && !identify(port, caller, parcel))
        fm_parcel_cleanup(parcel);
    return FM_OK;
}

fm_status fm_port_answer(fm_port *port, const fm_caller *caller, const fm_message *message,
                         fm_error *error)
{
    FM_OWNED(nng_msg) *packed = NULL;
    FM_TRY(fm_wire_pack(&packed, &port->head, (fm_bytes){caller->route, caller->size}, message,
                        error));

    /* A route starts with its pipe's number, big-endian. */
    uint32_t first_step;
    memcpy(&first_step, caller->route, sizeof first_step);
    fm_connections_answer(port->connections, (nng_pipe){__builtin_bswap32(first_step)});

    FM_TRY(fm_wire_check(nng_sendmsg(port->socket, packed, 0), "send an answer", error));
    (void)FM_MOVE(packed);
    return FM_OK;
}
