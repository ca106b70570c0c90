/* Numbers as their bits: of a float, of an IEEE binary16, and in either byte order. */
#ifndef FM_BASE_BITS_H
#define FM_BASE_BITS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Of `width` bytes, up to 8. */
static inline uint64_t fm_bits_read(const uint8_t *bytes, size_t width, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++)
        bits = bits << 8 | bytes[big_endian ? i : width - 1 - i];
    return bits;
}

static inline uint32_t fm_float_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float fm_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

enum {
    FM_HALF_SIGN = 0x8000,
    FM_HALF_INFINITY = 0x7c00,
    FM_HALF_NAN = 0x7e00,
    FM_HALF_ONE_EXPONENT = 0x400,
    FM_HALF_SHIFT = 23 - 10,
    FM_HALF_REBIAS = (127 - 15) << 23,
};

/* To the nearest, and on a tie to the even one. */
static inline uint16_t fm_float_to_half(float value)
{
    const uint32_t sign = fm_float_to_bits(value) >> 16 & FM_HALF_SIGN;
    const float magnitude = fabsf(value);
    if (!(magnitude < 65520))
        return (uint16_t)(sign | (isnan(value) ? FM_HALF_NAN : FM_HALF_INFINITY));
    if (magnitude < 0x1p-14F)
        return (uint16_t)(sign | (uint32_t)lrintf(magnitude * 0x1p24F));

    const uint32_t bits = fm_float_to_bits(magnitude) - FM_HALF_REBIAS;
    const uint32_t nearly_half = (1 << (FM_HALF_SHIFT - 1)) - 1;
    return (uint16_t)(sign | (bits + nearly_half + (bits >> FM_HALF_SHIFT & 1)) >> FM_HALF_SHIFT);
}

static inline float fm_float_from_half(uint16_t half)
{
    const uint32_t bits = half & (FM_HALF_SIGN - 1);
    const float magnitude = bits > FM_HALF_INFINITY    ? NAN
                            : bits == FM_HALF_INFINITY ? INFINITY
                            : bits < FM_HALF_ONE_EXPONENT
                                ? (float)bits * 0x1p-24F
                                : fm_float_from_bits((bits << FM_HALF_SHIFT) + FM_HALF_REBIAS);
    return half & FM_HALF_SIGN ? -magnitude : magnitude;
}

#endif
