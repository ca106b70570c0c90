/* Ways to send a meme's change in fewer bytes. A new one is an entry in codec.c. */
#ifndef FM_ALGORITHMS_CODEC_H
#define FM_ALGORITHMS_CODEC_H

#include "base/options.h"
#include "base/random.h"

/* Without functions, the meme travels as it is. Both ends know `count`, so the size is fixed. */
typedef struct fm_codec {
    fm_kind kind;
    bool feeds_back; /* `encode` leaves in `change` what it did not send, for the next round */

    size_t (*bytes)(const void *settings, size_t count);

    /* `out` and `in` are aligned for floats. What is not finite must not come out finite. */
    void (*encode)(const void *settings, void *out, float *change, size_t count, fm_random random);

    /* False if `in` cannot have come from `encode`. */
    bool (*decode)(const void *settings, float *change, const void *in, size_t count);
} fm_codec;

extern const fm_family fm_codec_family;

static inline const fm_codec *fm_codec_of(fm_part codec)
{
    return (const fm_codec *)codec.kind;
}

#endif
