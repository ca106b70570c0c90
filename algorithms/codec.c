/*
 * fp16:  a binary16 for each value
 * int8:  an f32 unit for each block of 256 values, and then each value as an i8 number of units
 * topk:  k times a u32 place and an f32 value, with the places rising
 */
#include "algorithms/codec.h"

#include "base/bits.h"

#include <math.h>
#include <string.h>

static const fm_codec none = {.kind = {"none", .help = "Memes travel as 32-bit floats."}};

/* Orders floats by their magnitude, with NaN on top. */
static uint32_t magnitude_of(float value)
{
    return fm_float_to_bits(value) & 0x7fffffff;
}

static size_t fp16_bytes(const void *settings, size_t count)
{
    (void)settings;
    return count * sizeof(uint16_t);
}

static void fp16_encode(const void *settings, void *out, float *change, size_t count,
                        fm_random random)
{
    (void)settings;
    (void)random;
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)out)[i] = fm_float_to_half(change[i]);
}

static bool fp16_decode(const void *settings, float *change, const void *in, size_t count)
{
    (void)settings;
    for (size_t i = 0; i < count; i++)
        change[i] = fm_float_from_half(((const uint16_t *)in)[i]);
    return true;
}

static const fm_codec fp16 = {
    .kind = {"fp16", .help = "A meme's change travels as 16-bit floats."},
    .bytes = fp16_bytes,
    .encode = fp16_encode,
    .decode = fp16_decode,
};

enum {
    BLOCK = 256
};

static size_t int8_bytes(const void *settings, size_t count)
{
    (void)settings;
    return fm_divide_up(count, BLOCK) * sizeof(float) + count;
}

static float unit_of(const float *block, size_t count)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = magnitude_of(block[i]) > largest ? magnitude_of(block[i]) : largest;
    return fm_float_from_bits(largest) / INT8_MAX;
}

static void int8_encode(const void *settings, void *out, float *change, size_t count,
                        fm_random random)
{
    (void)settings;
    float *units = out;
    int8_t *values = (int8_t *)(units + fm_divide_up(count, BLOCK));

    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK == 0)
            units[i / BLOCK] = unit_of(change + i, fm_min(count - i, BLOCK));

        const double unit = units[i / BLOCK];
        const double steps = floor(change[i] / unit + fm_random_uniform(&random));
        values[i] = (int8_t)(isfinite(steps) ? fmax(-INT8_MAX, fmin(steps, INT8_MAX)) : 0);
    }
}

static bool int8_decode(const void *settings, float *change, const void *in, size_t count)
{
    (void)settings;
    const float *units = in;
    const int8_t *values = (const int8_t *)(units + fm_divide_up(count, BLOCK));
    for (size_t i = 0; i < count; i++) {
        if (units[i / BLOCK] < 0 || values[i] < -INT8_MAX)
            return false;
        change[i] = units[i / BLOCK] * (float)values[i];
    }
    return true;
}

static const fm_codec int8 = {
    .kind = {"int8",
             .help = "A meme's change travels as 8-bit integers, with a scale for every 256. Each "
                     "is rounded up or down at random, so that it is right on average."},
    .bytes = int8_bytes,
    .encode = int8_encode,
    .decode = int8_decode,
};

typedef struct topk_settings {
    double share;
} topk_settings;

typedef struct topk_entry {
    uint32_t place;
    float value;
} topk_entry;

static const fm_option topk_options[] = {
    {FM_OPTION(topk_settings, share, real), .fallback = "0.01", .min = 0, .max = 1,
     .above_min = true, .help = "the share of the values that is sent, at 8 bytes each"},
    {0},
};

static size_t k_of(const void *settings, size_t count)
{
    return fm_max(fm_share_of(((const topk_settings *)settings)->share, count), 1);
}

static size_t topk_bytes(const void *settings, size_t count)
{
    return k_of(settings, count) * sizeof(topk_entry);
}

/* The `*k`th largest magnitude, byte by byte. Leaves in `*k` how many equal to it are wanted. */
static uint32_t find_threshold(size_t *k, const float *change, size_t count)
{
    uint32_t found = 0;
    uint32_t known = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        size_t counts[256] = {0};
        for (size_t i = 0; i < count; i++)
            if ((magnitude_of(change[i]) & known) == found)
                counts[magnitude_of(change[i]) >> shift & 255]++;

        uint32_t byte = 255;
        for (; counts[byte] < *k; byte--)
            *k -= counts[byte];
        found |= byte << shift;
        known |= 255U << shift;
    }
    return found;
}

static void topk_encode(const void *settings, void *out, float *change, size_t count,
                        fm_random random)
{
    (void)random;
    size_t ties = k_of(settings, count);
    const uint32_t threshold = find_threshold(&ties, change, count);

    topk_entry *entry = out;
    for (uint32_t i = 0; i < count; i++) {
        const bool tied = magnitude_of(change[i]) == threshold && ties > 0;
        if (tied || magnitude_of(change[i]) > threshold) {
            *entry++ = (topk_entry){i, change[i]};
            change[i] = 0;
            ties -= tied;
        }
    }
}

static bool topk_decode(const void *settings, float *change, const void *in, size_t count)
{
    const topk_entry *entries = in;
    memset(change, 0, count * sizeof *change);
    for (size_t i = 0; i < k_of(settings, count); i++) {
        if (entries[i].place >= count || (i > 0 && entries[i].place <= entries[i - 1].place))
            return false;
        change[entries[i].place] = entries[i].value;
    }
    return true;
}

static const fm_codec topk = {
    .kind = {"topk",
             "Only the largest values of a meme's change travel. The node adds the rest to its "
             "next change (Stich et al., arXiv 1809.07599).",
             topk_options, .settings_size = sizeof(topk_settings)},
    .feeds_back = true,
    .bytes = topk_bytes,
    .encode = topk_encode,
    .decode = topk_decode,
};

static const fm_kind *const kinds[] = {&none.kind, &fp16.kind, &int8.kind, &topk.kind, NULL};

const fm_family fm_codec_family = {"codec", .kinds = kinds};
