#include "sim/ranks/packet.h"

enum {
    BLOB_ALIGNMENT = 8
};

fm_status fm_packet_create(fm_packet **out, fm_packet_kind kind, fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    (*out)->kind = kind;
    atomic_init(&(*out)->owners, 1);
    return FM_OK;
}

fm_packet *fm_packet_share(fm_packet *packet)
{
    packet->owners++;
    return packet;
}

void fm_packet_destroy(fm_packet *packet)
{
    if (!packet || --packet->owners > 0)
        return;

    fm_buffer_cleanup(&packet->body);
    fm_free(packet);
}

static size_t padding_of(size_t size)
{
    return fm_round_up(size, BLOB_ALIGNMENT) - size;
}

void fm_put_blob_of(fm_buffer *body, fm_bytes head, fm_bytes tail)
{
    static const char zeros[BLOB_ALIGNMENT] = {0};
    fm_put_u64(body, head.size + tail.size);
    fm_buffer_append(body, head.data, head.size);
    fm_buffer_append(body, tail.data, tail.size);
    fm_buffer_append(body, zeros, padding_of(head.size + tail.size));
}

void fm_put_blob(fm_buffer *body, fm_bytes blob)
{
    fm_put_blob_of(body, blob, (fm_bytes){0});
}

fm_bytes fm_get_blob(fm_reader *reader)
{
    const fm_bytes blob = fm_get_bytes(reader, fm_get_u64(reader));
    fm_get_bytes(reader, padding_of(blob.size));
    return blob;
}
