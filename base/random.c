#include "base/random.h"

#include <errno.h>
#include <math.h>
#include <sys/random.h>

static const uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15;

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

fm_random fm_random_branch(fm_random random, size_t index)
{
    return (fm_random){.key = mix(mix(random.key + GOLDEN_GAMMA) ^ index),
                       .entropy = random.entropy};
}

fm_random fm_random_stream(uint64_t seed, fm_purpose purpose, size_t node, size_t round)
{
    const fm_random root = {.key = seed};
    return fm_random_branch(fm_random_branch(fm_random_branch(root, purpose), node), round);
}

/* Linux fills a request of up to 256 bytes whole, and only waits for that while it boots. */
static uint64_t secret_bits(fm_entropy *entropy)
{
    while (entropy->left == 0) {
        const ssize_t size = getrandom(entropy->words, sizeof entropy->words, 0);
        FM_ASSERT(size == sizeof entropy->words || errno == EINTR);
        entropy->left = size > 0 ? FM_COUNT(entropy->words) : 0;
    }
    return entropy->words[--entropy->left];
}

uint64_t fm_random_bits(fm_random *random)
{
    return random->entropy ? secret_bits(random->entropy)
                           : mix(random->key + ++random->drawn * GOLDEN_GAMMA);
}

size_t fm_random_below(fm_random *random, size_t bound)
{
    FM_ASSERT(bound > 0);

    /* The lowest 2^64 mod bound values would make small results likelier. */
    const uint64_t unfair = -(uint64_t)bound % bound;
    for (;;) {
        const uint64_t bits = fm_random_bits(random);
        if (bits >= unfair)
            return bits % bound;
    }
}

double fm_random_uniform(fm_random *random)
{
    return ((double)(fm_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* The top 24 bits as an odd multiple of 2^-24 between -1 and 1. */
static float symmetric(uint32_t bits)
{
    return (float)((int32_t)(bits >> 7 | 1) - (1 << 24)) * 0x1p-24F;
}

void fm_random_fill(float *values, fm_random *random, size_t count, float centre, float spread)
{
    for (size_t i = 0; i < count; i += 2) {
        const uint64_t bits = fm_random_bits(random);
        values[i] = centre + spread * symmetric((uint32_t)(bits >> 32));
        if (i + 1 < count)
            values[i + 1] = centre + spread * symmetric((uint32_t)bits);
    }
}

/* Box and Muller. */
double fm_random_normal(fm_random *random)
{
    const double radius = sqrt(-2 * log(fm_random_uniform(random)));
    return radius * cos(2 * M_PI * fm_random_uniform(random));
}

/* Marsaglia and Tsang (2000). More than 95% of the tries are accepted. */
double fm_random_log_gamma(fm_random *random, double shape)
{
    if (shape < 1) {
        const double boosted = fm_random_log_gamma(random, shape + 1);
        return boosted + log(fm_random_uniform(random)) / shape;
    }

    const double d = shape - 1.0 / 3;
    for (;;) {
        const double x = fm_random_normal(random);
        const double root = 1 + x / sqrt(9 * d);
        if (root <= 0)
            continue;

        const double v = root * root * root;
        if (log(fm_random_uniform(random)) < x * x / 2 + d * (1 - v + log(v)))
            return log(d * v);
    }
}

void fm_random_shuffle(fm_random *random, uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        const size_t pick = fm_random_below(random, left);
        const uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}

/* Floyd's sampling: `count` draws, however large the bound. */
fm_status fm_random_choose(uint32_t *chosen, fm_random *random, size_t count, size_t bound,
                           fm_error *error)
{
    FM_ASSERT(count <= bound && bound <= UINT32_MAX);

    FM_OWNED_MEMORY uint8_t *taken = NULL;
    FM_TRY(FM_NEW(taken, fm_divide_up(bound, 8), error));

    for (size_t i = 0; i < count; i++) {
        const size_t last = bound - count + i;
        size_t pick = fm_random_below(random, last + 1);
        if (taken[pick / 8] >> pick % 8 & 1)
            pick = last;
        taken[pick / 8] |= (uint8_t)(1 << pick % 8);
        chosen[i] = (uint32_t)pick;
    }

    fm_random_shuffle(random, chosen, count);
    return FM_OK;
}

/*
 * A Feistel network over the fewest bits that hold the items, applied until it lands on one again
 * (Black and Rogaway, 2002). Few items need many steps to be shuffled evenly.
 */
static size_t walk(fm_random random, size_t item, size_t count, bool backwards)
{
    FM_ASSERT(item < count && count <= UINT32_MAX);
    size_t half = 2;
    while (count > (size_t)1 << 2 * half)
        half++;

    const size_t steps = half < 4 ? 16 : 6;
    const size_t mask = ((size_t)1 << half) - 1;
    do {
        size_t sides[2] = {item & mask, item >> half};
        for (size_t i = 0; i < steps; i++) {
            const size_t step = backwards ? steps - 1 - i : i;
            sides[step % 2] ^=
                mix(random.key + (sides[1 - step % 2] * steps + step) * GOLDEN_GAMMA) & mask;
        }
        item = sides[0] | sides[1] << half;
    } while (item >= count);
    return item;
}

size_t fm_random_permute(fm_random random, size_t item, size_t count)
{
    return walk(random, item, count, false);
}

size_t fm_random_unpermute(fm_random random, size_t place, size_t count)
{
    return walk(random, place, count, true);
}
