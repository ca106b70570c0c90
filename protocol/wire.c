#include "protocol/wire.h"

#include <poll.h>
#include <string.h>

fm_status fm_wire_check(int code, const char *doing, fm_error *error)
{
    return code == 0 ? FM_OK : FM_FAIL(error, "cannot %s: %s", doing, nng_strerror(code));
}

fm_status fm_wire_read_url(fm_url *url, const char *text, fm_security security, fm_error *error)
{
    FM_TRY(fm_url_parse(url, text, error));
    FM_TRY(fm_runtime_check(url->scheme, error));
    return fm_url_secure(url, security.certs != NULL, security.insecure, error);
}

fm_status fm_wire_configure(nng_socket socket, size_t largest_message, nng_pipe_cb on_pipe,
                            void *context, fm_error *error)
{
    /* nng counts the request's number as part of the message. */
    const bool limited = largest_message > 0 && largest_message <= SIZE_MAX - sizeof(uint32_t);
    const size_t limit = limited ? largest_message + sizeof(uint32_t) : 0;

    const char *doing = "set up a socket";
    FM_TRY(fm_wire_check(nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, limit), doing, error));
    FM_TRY(fm_wire_check(nng_socket_set_ms(socket, NNG_OPT_RECVTIMEO, FM_TICK_MS), doing, error));

    /* nng makes the file when it is first asked for, and later there may be none left to open. */
    int signal;
    FM_TRY(fm_wire_check(nng_socket_get_int(socket, NNG_OPT_RECVFD, &signal), doing, error));
    FM_TRY(fm_wire_check(nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_pipe, context), doing,
                         error));
    return fm_wire_check(nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, context), doing,
                         error);
}

fm_status fm_wire_pack(nng_msg **out, fm_buffer *head, fm_bytes route, const fm_message *message,
                       fm_error *error)
{
    const char *doing = "make a message";
    FM_TRY(fm_message_encode_head(head, message, error));

    FM_OWNED(nng_msg) *packed = NULL;
    FM_TRY(fm_wire_check(nng_msg_alloc(&packed, head->size + message->payload.size), doing, error));
    FM_TRY(fm_wire_check(nng_msg_header_append(packed, route.data, route.size), doing, error));

    char *body = nng_msg_body(packed);
    memcpy(body, head->data, head->size);
    if (message->payload.size > 0)
        memcpy(body + head->size, message->payload.data, message->payload.size);

    *out = FM_MOVE(packed);
    return FM_OK;
}

/* A new message's body is aligned. One that has come is too, unless its sender shifted it. */
static fm_status align(nng_msg **message, fm_error *error)
{
    nng_msg *old = *message;
    if ((uintptr_t)nng_msg_body(old) % sizeof(float) == 0)
        return FM_OK;

    const char *doing = "copy a message";
    FM_OWNED(nng_msg) *copy = NULL;
    FM_TRY(fm_wire_check(nng_msg_alloc(&copy, nng_msg_len(old)), doing, error));
    FM_TRY(fm_wire_check(nng_msg_header_append(copy, nng_msg_header(old), nng_msg_header_len(old)),
                         doing, error));
    memcpy(nng_msg_body(copy), nng_msg_body(old), nng_msg_len(old));
    nng_msg_set_pipe(copy, nng_msg_get_pipe(old));

    nng_msg_free(old);
    *message = FM_MOVE(copy);
    return FM_OK;
}

/* Not by nng's own timeout: its timer thread spins through the last millisecond of each. */
static fm_status await_message(bool *has_come, nng_socket socket, fm_error *error)
{
    struct pollfd signal = {.events = POLLIN};
    FM_TRY(fm_wire_check(nng_socket_get_int(socket, NNG_OPT_RECVFD, &signal.fd),
                         "wait for a message", error));
    *has_come = poll(&signal, 1, FM_TICK_MS) > 0;
    return FM_OK;
}

fm_status fm_wire_receive(fm_parcel *parcel, nng_socket socket, fm_error *error)
{
    bool has_come;
    fm_parcel_cleanup(parcel);
    FM_TRY(await_message(&has_come, socket, error));
    if (!has_come)
        return FM_OK;

    FM_OWNED(nng_msg) *message = NULL;
    const int code = nng_recvmsg(socket, &message, 0);
    if (code == NNG_ETIMEDOUT)
        return FM_OK;
    FM_TRY(fm_wire_check(code, "receive a message", error));
    FM_TRY(align(&message, error));

    parcel->bytes = (fm_bytes){nng_msg_body(message), nng_msg_len(message)};
    parcel->owner = FM_MOVE(message);
    return FM_OK;
}

fm_bytes fm_wire_route(const fm_parcel *parcel)
{
    return (fm_bytes){nng_msg_header(parcel->owner), nng_msg_header_len(parcel->owner)};
}

void fm_parcel_cleanup(fm_parcel *parcel)
{
    nng_msg_cleanup(&parcel->owner);
    *parcel = (fm_parcel){0};
}
