/* nng calls in here with locks of its own held, so nothing calls nng while it holds the mutex. */
#include "protocol/connections.h"

#include "base/clock.h"
#include "base/thread.h"
#include "protocol/refusals.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

/* Seconds. nng reports one failed handshake again for each record that was still on its way. */
static const double ECHO = 0.1;

/* Seconds for which an answer counts as being on its way. */
static const double LINGER = 0.5;

/* Of connections. One that finds no memory is only closed, and a simulation has no log to tell. */
static const size_t FIRST_ROOM = 256;

typedef struct connection {
    nng_pipe pipe;
    fm_identity peer;
    char address[64];
    fm_allowance requests;
    double active;   /* by `age` */
    double answered; /* by the clock; 0 once it has asked again, and so has its answer */
    bool local;      /* in this process */
    bool closing;
} connection;

struct fm_connections {
    fm_port_options options;

    pthread_mutex_t mutex;
    fm_buffer table; /* of connection, in the order of their pipes' numbers */
    fm_refusals refusals;
    double age;
    double handshake_failed;
};

fm_status fm_connections_create(fm_connections **out, const fm_port_options *options,
                                fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    fm_connections *all = *out;
    pthread_mutex_init(&all->mutex, NULL);
    all->options = *options;
    all->refusals.log = options->log;

    FM_TRY(fm_buffer_resize(&all->table, FIRST_ROOM * sizeof(connection), error));
    fm_buffer_clear(&all->table);
    return FM_OK;
}

void fm_connections_destroy(fm_connections *all)
{
    if (!all)
        return;

    pthread_mutex_destroy(&all->mutex);
    fm_buffer_cleanup(&all->table);
    fm_free(all);
}

static size_t count_of(const fm_connections *all)
{
    return all->table.size / sizeof(connection);
}

/* Where that pipe's connection is, or would be. */
static size_t place_of(const fm_connections *all, uint32_t pipe)
{
    const connection *table = all->table.data;
    size_t low = 0;
    size_t high = count_of(all);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (table[middle].pipe.id < pipe)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static connection *find(const fm_connections *all, uint32_t pipe)
{
    connection *table = all->table.data;
    const size_t place = place_of(all, pipe);
    return place < count_of(all) && table[place].pipe.id == pipe ? &table[place] : NULL;
}

/* Closing the pipe is left to the caller. */
static void refuse(fm_connections *all, connection *c, const char *reason)
{
    fm_refusals_add(&all->refusals, fm_clock_now(), c->address, "%s%s%s", c->peer.name,
                    *c->peer.name ? ": " : "", reason);
    c->closing = true;
}

static void refuse_oversize(fm_connections *all, connection *c)
{
    refuse(all, c,
           fm_phrase_of("it sent a message over the limit of %s",
                        fm_text_bytes(all->options.largest_message).text)
               .text);
}

static void find_address(connection *c)
{
    nng_sockaddr from = {0};
    uint64_t process;
    char host[INET6_ADDRSTRLEN];
    (void)nng_pipe_get_addr(c->pipe, NNG_OPT_REMADDR, &from);
    c->local = from.s_family == NNG_AF_INPROC;

    if (from.s_family == NNG_AF_INET && inet_ntop(AF_INET, &from.s_in.sa_addr, host, sizeof host))
        snprintf(c->address, sizeof c->address, "%s:%u", host, ntohs(from.s_in.sa_port));
    else if (from.s_family == NNG_AF_INET6 &&
             inet_ntop(AF_INET6, from.s_in6.sa_addr, host, sizeof host))
        snprintf(c->address, sizeof c->address, "[%s]:%u", host, ntohs(from.s_in6.sa_port));
    else if (nng_pipe_get_uint64(c->pipe, NNG_OPT_IPC_PEER_PID, &process) == 0)
        snprintf(c->address, sizeof c->address, "process %zu", (size_t)process);
    else
        snprintf(c->address, sizeof c->address, "%s", c->local ? "this process" : "unknown");
}

static fm_status insert(fm_connections *all, const connection *c, fm_error *error)
{
    const size_t count = count_of(all);
    if (all->options.most_connections > 0 && count >= all->options.most_connections)
        return FM_FAIL(error, "the limit of %s is reached; raise it with --max-connections",
                       fm_text_amount(count, "connection").text);

    const size_t place = place_of(all, c->pipe.id);
    FM_TRY(fm_buffer_resize(&all->table, (count + 1) * sizeof *c, error));

    connection *table = all->table.data;
    memmove(&table[place + 1], &table[place], (count - place) * sizeof *c);
    table[place] = *c;
    table[place].active = all->age;
    return FM_OK;
}

static bool admit(fm_connections *all, nng_pipe pipe)
{
    fm_error cause;
    connection c = {.pipe = pipe};
    find_address(&c);
    const bool named = fm_runtime_peer(&c.peer, pipe, &cause) == FM_OK;
    if (!named)
        fm_error_prefix(&cause, "its certificate is not from `fedmeme certs issue`");

    FM_LOCK(&all->mutex);
    if (!named || insert(all, &c, &cause) != FM_OK)
        refuse(all, &c, cause.message);
    return !c.closing;
}

static void forget(fm_connections *all, nng_pipe pipe)
{
    FM_LOCK(&all->mutex);
    connection *c = find(all, pipe.id);
    if (!c)
        return;

    memmove(c, c + 1, (count_of(all) - place_of(all, pipe.id) - 1) * sizeof *c);
    all->table.size -= sizeof *c;
}

void fm_connections_on_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    if (event == NNG_PIPE_EV_REM_POST)
        forget(context, pipe);
    else if (!admit(context, pipe))
        nng_pipe_close(pipe);
}

static const char *handshake_reason(fm_notice_kind kind)
{
    switch (kind) {
    case FM_NOTICE_STALLED:
        return "a peer did not finish its handshake in time";
    case FM_NOTICE_NO_CERTIFICATE:
        return "a peer has no certificate; give it one from `fedmeme certs issue`";
    case FM_NOTICE_UNTRUSTED:
        return "a peer's certificate is not from our CA, or has expired; give it a new one from "
               "`fedmeme certs issue`";
    case FM_NOTICE_WRONG_ROLE:
        return "a peer's certificate is not a node's; issue it one without --host";
    case FM_NOTICE_REJECTED:
        return "a peer does not accept our certificate: it belongs to another CA, dials a host "
               "that the certificate does not name, or by its clock the certificate has expired";
    default:
        return "a peer does not speak TLS 1.2; does it dial tcp:// and not tls+tcp://?";
    }
}

void fm_connections_on_notice(void *context, const fm_notice *notice)
{
    fm_connections *all = context;
    FM_LOCK(&all->mutex);

    if (notice->kind == FM_NOTICE_OVERSIZE) {
        connection *c = find(all, notice->pipe);
        if (c)
            refuse_oversize(all, c);
        return;
    }

    const double now = fm_clock_now();
    if (notice->kind == FM_NOTICE_GARBLED && now - all->handshake_failed < ECHO)
        return;
    all->handshake_failed = now;
    fm_refusals_add(&all->refusals, now, NULL, "%s", handshake_reason(notice->kind));
}

static bool note_request(fm_connections *all, fm_caller *caller, nng_pipe pipe, size_t size)
{
    FM_LOCK(&all->mutex);
    connection *c = find(all, pipe.id);
    if (!c || c->closing)
        return false;

    /* nng has seen to this on all transports but inproc. */
    if (all->options.largest_message > 0 && size > all->options.largest_message) {
        refuse_oversize(all, c);
        return false;
    }

    const double rate = (double)all->options.most_rate;
    caller->hasty = rate > 0 && !fm_allowance_take(&c->requests, rate, rate, fm_clock_now());
    memcpy(caller->name, c->peer.name, sizeof c->peer.name);
    memcpy(caller->address, c->address, sizeof c->address);
    caller->serial = c->peer.serial;

    c->active = all->age;
    c->answered = 0;
    return true;
}

bool fm_connections_hear(fm_connections *all, fm_caller *caller, nng_pipe pipe, size_t size)
{
    const bool taken = note_request(all, caller, pipe, size);
    if (!taken)
        nng_pipe_close(pipe);
    return taken;
}

void fm_connections_answer(fm_connections *all, nng_pipe pipe)
{
    FM_LOCK(&all->mutex);
    connection *c = find(all, pipe.id);
    if (c) {
        c->active = all->age;
        c->answered = fm_clock_now();
    }
}

static void list_silent(fm_buffer *pipes, fm_connections *all, double seconds)
{
    FM_LOCK(&all->mutex);
    all->age += seconds;
    fm_refusals_catch_up(&all->refusals, fm_clock_now());

    const double limit = all->options.idle_seconds;
    connection *table = all->table.data;
    for (size_t i = 0; i < count_of(all) && limit > 0; i++) {
        connection *c = &table[i];
        if (all->age - c->active <= limit)
            continue;

        if (!c->closing)
            refuse(all, c,
                   fm_phrase_of("it was silent for over %s", fm_text_seconds(limit).text).text);
        fm_buffer_append(pipes, &c->pipe, sizeof c->pipe);
    }
}

void fm_connections_age(fm_connections *all, double seconds)
{
    /* One that finds no room in the list is closed next time. */
    FM_OWNED(fm_buffer) silent = {0};
    list_silent(&silent, all, seconds);

    const nng_pipe *pipes = silent.data;
    for (size_t i = 0; i < silent.size / sizeof *pipes; i++)
        nng_pipe_close(pipes[i]);
}

static void list_named(fm_buffer *pipes, fm_connections *all)
{
    FM_LOCK(&all->mutex);
    const connection *table = all->table.data;
    for (size_t i = 0; i < count_of(all); i++)
        if (*table[i].peer.name)
            fm_buffer_append(pipes, &table[i].pipe, sizeof table[i].pipe);
}

void fm_connections_sweep(fm_connections *all)
{
    FM_OWNED(fm_buffer) named = {0};
    list_named(&named, all);

    const nng_pipe *pipes = named.data;
    for (size_t i = 0; i < named.size / sizeof *pipes; i++)
        if (fm_runtime_has_ended(pipes[i]))
            nng_pipe_close(pipes[i]);
}

bool fm_connections_are_sending(fm_connections *all)
{
    FM_LOCK(&all->mutex);
    const double now = fm_clock_now();
    const connection *table = all->table.data;
    for (size_t i = 0; i < count_of(all); i++)
        if (!table[i].local && table[i].answered > 0 && now - table[i].answered < LINGER)
            return true;
    return false;
}

fm_port_counts fm_connections_count(fm_connections *all)
{
    FM_LOCK(&all->mutex);
    return (fm_port_counts){count_of(all), all->refusals.total};
}
