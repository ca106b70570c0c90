#include "protocol/transport.h"

#include "base/text.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <stdatomic.h>
#include <string.h>

enum {
    TICK_MS = 50,
    SEND_MS = 60000,
};

/* The largest network, and its head. */
static const size_t LARGEST_MESSAGE = ((size_t)2 << 30) + 4096;

/* nng marks the request's number, the last step of a route, with the top bit. */
static const uint32_t REQUEST_MARK = 0x80000000;

FM_DEFINE_CLEANUP(nng_msg, nng_msg_free)

typedef struct endpoint {
    nng_socket socket;
    fm_buffer head;
} endpoint;

struct fm_port {
    endpoint end;
};

struct fm_link {
    endpoint end;
    uint32_t calls;
    atomic_bool hung_up;
};

static fm_status check(int code, const char *doing, fm_error *error)
{
    return code == 0 ? FM_OK : FM_FAIL(error, "cannot %s: %s", doing, nng_strerror(code));
}

static fm_status open_endpoint(endpoint *end, int (*open_socket)(nng_socket *), fm_error *error)
{
    const char *doing = "open a socket";
    FM_TRY(check(open_socket(&end->socket), doing, error));
    FM_TRY(check(nng_socket_set_ms(end->socket, NNG_OPT_RECVTIMEO, TICK_MS), doing, error));
    FM_TRY(check(nng_socket_set_ms(end->socket, NNG_OPT_SENDTIMEO, SEND_MS), doing, error));
    return check(nng_socket_set_size(end->socket, NNG_OPT_RECVMAXSZ, LARGEST_MESSAGE), doing,
                 error);
}

/* nng refuses to close a socket that is not open. */
static void close_endpoint(endpoint *end)
{
    nng_close(end->socket);
    fm_buffer_cleanup(&end->head);
}

static fm_status send_message(endpoint *end, const fm_caller *route, const fm_message *message,
                              fm_error *error)
{
    const char *doing = "send a message";
    FM_TRY(fm_message_encode_head(&end->head, message, error));

    FM_OWNED(nng_msg) *wire = NULL;
    FM_TRY(check(nng_msg_alloc(&wire, end->head.size + message->payload.size), doing, error));
    FM_TRY(check(nng_msg_header_append(wire, route->route, route->size), doing, error));

    char *body = nng_msg_body(wire);
    memcpy(body, end->head.data, end->head.size);
    if (message->payload.size > 0)
        memcpy(body + end->head.size, message->payload.data, message->payload.size);

    FM_TRY(check(nng_sendmsg(end->socket, wire, 0), doing, error));
    (void)FM_MOVE(wire);
    return FM_OK;
}

/* Leaves `parcel` empty if nothing comes within a tick. */
static fm_status receive_message(endpoint *end, fm_parcel *parcel, fm_caller *route,
                                 fm_error *error)
{
    fm_parcel_cleanup(parcel);
    const int code = nng_recvmsg(end->socket, &parcel->owner, 0);
    if (code == NNG_ETIMEDOUT)
        return FM_OK;
    FM_TRY(check(code, "receive a message", error));

    route->size = nng_msg_header_len(parcel->owner);
    FM_ASSERT(route->size <= sizeof route->route);
    memcpy(route->route, nng_msg_header(parcel->owner), route->size);

    parcel->bytes = (fm_bytes){nng_msg_body(parcel->owner), nng_msg_len(parcel->owner)};
    FM_ASSERT((uintptr_t)parcel->bytes.data % sizeof(float) == 0);
    return FM_OK;
}

void fm_parcel_cleanup(fm_parcel *parcel)
{
    nng_msg_cleanup(&parcel->owner);
    *parcel = (fm_parcel){0};
}

fm_status fm_port_create(fm_port **out, const char *url, fm_error *error)
{
    FM_OWNED(fm_port) *port = NULL;
    FM_TRY(FM_NEW(port, 1, error));
    FM_TRY(open_endpoint(&port->end, nng_rep0_open_raw, error));
    FM_TRY_IN(check(nng_listen(port->end.socket, url, NULL, 0), "listen", error), error, "%s", url);

    *out = FM_MOVE(port);
    return FM_OK;
}

void fm_port_destroy(fm_port *port)
{
    if (port)
        close_endpoint(&port->end);
    fm_free(port);
}

fm_status fm_port_receive(fm_port *port, fm_parcel *parcel, fm_caller *caller, fm_error *error)
{
    return receive_message(&port->end, parcel, caller, error);
}

fm_status fm_port_answer(fm_port *port, const fm_caller *caller, const fm_message *message,
                         fm_error *error)
{
    return send_message(&port->end, caller, message, error);
}

fm_status fm_link_create(fm_link **out, const char *url, fm_error *error)
{
    FM_OWNED(fm_link) *link = NULL;
    FM_TRY(FM_NEW(link, 1, error));
    FM_TRY(open_endpoint(&link->end, nng_req0_open_raw, error));
    FM_TRY_IN(check(nng_dial(link->end.socket, url, NULL, 0), "connect", error), error, "%s", url);

    *out = FM_MOVE(link);
    return FM_OK;
}

void fm_link_destroy(fm_link *link)
{
    if (link)
        close_endpoint(&link->end);
    fm_free(link);
}

fm_status fm_link_call(fm_link *link, fm_parcel *parcel, const fm_message *request, double patience,
                       fm_error *error)
{
    if (link->hung_up)
        return FM_STOP(error);

    const uint32_t number = __builtin_bswap32(++link->calls | REQUEST_MARK);
    fm_caller asked = {.size = sizeof number};
    memcpy(asked.route, &number, sizeof number);
    FM_TRY(send_message(&link->end, &asked, request, error));

    /* Counted in ticks and not by the clock, so that a process may be suspended for a night. */
    for (size_t ticks = (size_t)(patience * 1000 / TICK_MS) + 1; ticks > 0; ticks--) {
        fm_caller answered = {0};
        FM_TRY(receive_message(&link->end, parcel, &answered, error));
        if (answered.size == asked.size && memcmp(answered.route, asked.route, asked.size) == 0)
            return FM_OK;
        if (link->hung_up)
            return FM_STOP(error);
    }
    return FM_FAIL(error, "the aggregator did not answer in %s", fm_text_seconds(patience).text);
}

/*
 * Closing the socket would be quicker. But a receive that starts while a raw socket closes is left
 * waiting on a queue that nng then frees, and its timeout brings the process down.
 */
void fm_link_hang_up(fm_link *link)
{
    link->hung_up = true;
}
