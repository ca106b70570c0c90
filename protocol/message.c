#include "protocol/message.h"

#include "base/random.h"

#include <string.h>

static const char MAGIC[4] = {'F', 'M', 'E', 'M'};

enum {
    SCORES_MEME = 1,
    PAYLOAD_ALIGNMENT = 8,
    FIXED_BYTES = 8 + 2 + 24 + 5 * 4 + 3 * 8 + 2 * 4 + 5 * 8 + 8,
};

_Static_assert(FIXED_BYTES + FM_MOST_SCORES_BYTES + sizeof(fm_rejection) <= FM_LARGEST_HEAD,
               "limits on a message leave this much room for its head");

uint32_t fm_token_half(void)
{
    fm_entropy entropy = {0};
    return (uint32_t)fm_random_bits(&(fm_random){.entropy = &entropy});
}

fm_message fm_message_saying(fm_message_type type, const char *reason)
{
    fm_message message = {.type = type};
    fm_reject(&message.fault, "", "%s", reason);
    return message;
}

static size_t head_size(const fm_message *message)
{
    return fm_round_up(FIXED_BYTES + fm_scores_size(&message->scores) +
                           strlen(message->fault.tensor) + strlen(message->fault.reason),
                       PAYLOAD_ALIGNMENT);
}

size_t fm_message_size(const fm_message *message)
{
    return head_size(message) + message->payload.size;
}

fm_status fm_message_encode_head(fm_buffer *head, const fm_message *message, fm_error *error)
{
    fm_buffer_clear(head);
    fm_buffer_append(head, MAGIC, sizeof MAGIC);
    fm_put_u32(head, FM_PROTOCOL_VERSION);
    fm_put_u8(head, message->type);
    fm_put_u8(head, message->scores_meme ? SCORES_MEME : 0);

    fm_put_u64(head, message->key.run);
    fm_put_u32(head, message->key.round);
    fm_put_u32(head, message->key.exchange);
    fm_put_u64(head, message->key.basis);
    fm_put_u32(head, message->task);
    fm_put_u32(head, message->from);
    fm_put_u32(head, message->to);
    fm_put_u32(head, message->served.first);
    fm_put_u32(head, message->served.count);
    fm_put_u64(head, message->token);

    fm_put_f64(head, message->rate);
    fm_put_u64(head, message->bytes_peer);
    fm_put_scores(head, &message->scores);
    fm_put_text(head, message->fault.tensor);
    fm_put_text(head, message->fault.reason);

    fm_put_u64(head, message->whole.size);
    fm_put_u64(head, message->whole.fingerprint);
    fm_put_u64(head, message->offset);
    fm_put_u64(head, message->have.size);
    fm_put_u64(head, message->have.fingerprint);
    fm_put_u64(head, message->payload.size);

    static const char zeros[PAYLOAD_ALIGNMENT] = {0};
    fm_buffer_append(head, zeros, fm_round_up(head->size, PAYLOAD_ALIGNMENT) - head->size);
    FM_ASSERT(head->failed || head->size == head_size(message));
    return fm_buffer_check(head, error);
}

fm_status fm_message_append(fm_buffer *wire, const fm_message *message, fm_error *error)
{
    FM_OWNED(fm_buffer) head = {0};
    FM_TRY(fm_message_encode_head(&head, message, error));
    fm_buffer_append(wire, head.data, head.size);
    fm_buffer_append(wire, message->payload.data, message->payload.size);
    return fm_buffer_check(wire, error);
}

/* A peer's words end up in logs and records. */
static void get_printable(fm_reader *reader, char *text, size_t capacity)
{
    fm_get_text(reader, text, capacity);
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

static bool lies_within_whole(const fm_message *message)
{
    const size_t whole = message->whole.size;
    return whole == 0
               ? message->offset == 0
               : message->offset <= whole && message->payload.size <= whole - message->offset;
}

static fm_status check_preamble(fm_reader *reader, fm_error *error)
{
    const fm_bytes magic = fm_get_bytes(reader, sizeof MAGIC);
    const size_t version = fm_get_u32(reader);
    if (reader->failed || memcmp(magic.data, MAGIC, sizeof MAGIC) != 0)
        return FM_REFUSE(error, "not a fedmeme message");
    if (version != FM_PROTOCOL_VERSION)
        return FM_REFUSE(error, "a message of protocol version %zu came to a peer of version %d",
                         version, FM_PROTOCOL_VERSION);
    return FM_OK;
}

fm_status fm_message_decode(fm_message *message, fm_bytes wire, fm_error *error)
{
    fm_reader reader = {.rest = wire};
    FM_TRY(check_preamble(&reader, error));

    const size_t type = fm_get_u8(&reader);
    const size_t flags = fm_get_u8(&reader);
    *message = (fm_message){.type = (fm_message_type)type, .scores_meme = flags & SCORES_MEME};

    message->key.run = fm_get_u64(&reader);
    message->key.round = fm_get_u32(&reader);
    message->key.exchange = fm_get_u32(&reader);
    message->key.basis = fm_get_u64(&reader);
    message->task = fm_get_u32(&reader);
    message->from = fm_get_u32(&reader);
    message->to = fm_get_u32(&reader);
    message->served.first = fm_get_u32(&reader);
    message->served.count = fm_get_u32(&reader);
    message->token = fm_get_u64(&reader);

    message->rate = fm_get_f64(&reader);
    message->bytes_peer = fm_get_u64(&reader);
    fm_get_scores(&reader, &message->scores);
    get_printable(&reader, message->fault.tensor, sizeof message->fault.tensor);
    get_printable(&reader, message->fault.reason, sizeof message->fault.reason);
    message->fault.node = message->from;

    message->whole.size = fm_get_u64(&reader);
    message->whole.fingerprint = fm_get_u64(&reader);
    message->offset = fm_get_u64(&reader);
    message->have.size = fm_get_u64(&reader);
    message->have.fingerprint = fm_get_u64(&reader);
    const size_t payload_size = fm_get_u64(&reader);

    const size_t read = wire.size - reader.rest.size;
    fm_get_bytes(&reader, fm_round_up(read, PAYLOAD_ALIGNMENT) - read);
    message->payload = fm_get_bytes(&reader, payload_size);

    if (reader.failed || reader.rest.size > 0 || fm_message_size(message) != wire.size ||
        type < FM_MESSAGE_POLL || type > FM_MESSAGE_LETTER || flags > SCORES_MEME ||
        !lies_within_whole(message))
        return FM_REFUSE(error, "a message of %zu bytes is malformed", wire.size);
    return FM_OK;
}
