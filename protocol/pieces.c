#include "protocol/pieces.h"

#include "base/hash.h"

#include <string.h>

fm_message fm_piece_of(const fm_message *message, uint64_t fingerprint, fm_extent have, size_t most)
{
    const fm_bytes payload = message->payload;
    fm_message piece = *message;
    if (payload.size <= most)
        return piece;

    piece.whole = (fm_extent){payload.size, fingerprint};
    piece.offset = have.fingerprint == fingerprint && have.size < payload.size ? have.size : 0;
    piece.payload = (fm_bytes){(const char *)payload.data + piece.offset,
                               fm_min(payload.size - piece.offset, most)};
    return piece;
}

fm_status fm_assembly_add(fm_assembly *assembly, fm_message *message, fm_error *error)
{
    const fm_extent whole = message->whole;
    if (whole.fingerprint != assembly->have.fingerprint || whole.size != assembly->bytes.size) {
        FM_TRY(fm_buffer_resize(&assembly->bytes, whole.size, error));
        assembly->have = (fm_extent){0, whole.fingerprint};
    }

    if (message->offset != assembly->have.size || message->payload.size == 0)
        return FM_OK;
    memcpy((char *)assembly->bytes.data + message->offset, message->payload.data,
           message->payload.size);
    assembly->have.size += message->payload.size;
    if (assembly->have.size < whole.size)
        return FM_OK;

    uint64_t fingerprint;
    assembly->have = (fm_extent){0};
    FM_TRY(fm_fingerprint(&fingerprint, fm_buffer_bytes(&assembly->bytes), error));
    if (fingerprint != whole.fingerprint)
        return FM_REFUSE(error, "damaged: its pieces do not match its fingerprint");

    message->whole = (fm_extent){0};
    message->offset = 0;
    message->payload = fm_buffer_bytes(&assembly->bytes);
    return FM_OK;
}

void fm_assembly_cleanup(fm_assembly *assembly)
{
    fm_buffer_cleanup(&assembly->bytes);
}
