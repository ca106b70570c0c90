/*
 * A large payload crosses a network in pieces, each asked for by whoever receives it. So no message
 * is large, a broken connection costs one piece, and the sender remembers nothing.
 */
#ifndef FM_PROTOCOL_PIECES_H
#define FM_PROTOCOL_PIECES_H

#include "protocol/message.h"

enum {
    FM_PIECE_BYTES = 1 << 20,
    FM_CALL_SECONDS = 60, /* for one piece on a slow line, or a poll that is held */
};

static inline bool fm_is_piece(const fm_message *message)
{
    return message->whole.size > 0;
}

/*
 * `message` as it is if its payload has at most `most` bytes, and otherwise with the piece that
 * comes after what the receiver has. `fingerprint` is the payload's.
 */
fm_message fm_piece_of(const fm_message *message, uint64_t fingerprint, fm_extent have,
                       size_t most);

/* A payload in the making. Starts as {0}. */
typedef struct fm_assembly {
    fm_buffer bytes;
    fm_extent have;
} fm_assembly;

/*
 * Starts afresh if `message` is a piece of another payload, and ignores one that is not the next.
 * After the last piece, it turns `message` into the whole one, whose payload lasts until the next
 * call. The caller has checked that the whole is not too large.
 */
FM_CHECKED fm_status fm_assembly_add(fm_assembly *assembly, fm_message *message, fm_error *error);
void fm_assembly_cleanup(fm_assembly *assembly);

#endif
