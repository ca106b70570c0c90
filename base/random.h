/*
 * Random streams. Draw number n of a stream is a pure function of (seed, purpose, node, round, n),
 * so no result depends on which thread drew first, or on whether the run was resumed.
 *
 * The generator is SplitMix64 (Steele, Lea and Flood, 2014). It is for experiments; for
 * secrets, give a stream `entropy`.
 */
#ifndef FM_BASE_RANDOM_H
#define FM_BASE_RANDOM_H

#include "base/memory.h"

/* The numbers decide every seeded result: add to the end, and never reuse one. */
typedef enum fm_purpose {
    FM_FOR_PARTITION = 1,
    FM_FOR_WEIGHTS = 2,
    FM_FOR_SAMPLING = 3,
    FM_FOR_SHUFFLING = 4,
    FM_FOR_LOCAL_DROPOUT = 5,
    FM_FOR_MEME_DROPOUT = 6,
    FM_FOR_AUGMENTING = 7,
    FM_FOR_CHECKING = 8,
    FM_FOR_DEVICES = 9,
    FM_FOR_DROPOUTS = 10,
    FM_FOR_CHURN = 11,
    FM_FOR_TEST_SHARE = 12,
    FM_FOR_MIXING = 13,
    FM_FOR_STRAGGLING = 14,
    FM_FOR_FAULTS = 15,
    FM_FOR_ROUNDING = 16,
    FM_FOR_NOISE = 17,
    FM_FOR_TOPOLOGY = 18,
    FM_FOR_BAGGING = 19,
    FM_FOR_COLUMNS = 20,
} fm_purpose;

/* Draws from the system's secure generator, waiting to be used. Starts as {0}. */
typedef struct fm_entropy {
    uint64_t words[32];
    size_t left;
} fm_entropy;

typedef struct fm_random {
    uint64_t key;
    uint64_t drawn;
    fm_entropy *entropy; /* if set, every draw comes from there, and nothing repeats */
} fm_random;

fm_random fm_random_stream(uint64_t seed, fm_purpose purpose, size_t node, size_t round);

/* An independent stream for part `index` of the work, whatever has been drawn from `random`. */
fm_random fm_random_branch(fm_random random, size_t index);

uint64_t fm_random_bits(fm_random *random);

/* Uniform over 0 .. bound - 1, without bias. */
size_t fm_random_below(fm_random *random, size_t bound);

/* Uniform over the open interval (0, 1). */
double fm_random_uniform(fm_random *random);

/* Uniform over centre - spread .. centre + spread, two floats to a draw. */
void fm_random_fill(float *values, fm_random *random, size_t count, float centre, float spread);

double fm_random_normal(fm_random *random);

/* The logarithm of a Gamma(shape, 1) draw: at small shapes the draw itself would underflow. */
double fm_random_log_gamma(fm_random *random, double shape);

void fm_random_shuffle(fm_random *random, uint32_t *items, size_t count);

/* Where a shuffle of 0 .. count - 1 puts `item`, and the reverse, without making the shuffle. */
size_t fm_random_permute(fm_random random, size_t item, size_t count);
size_t fm_random_unpermute(fm_random random, size_t place, size_t count);

/* Fills `chosen` with `count` distinct numbers below `bound`, in random order. */
FM_CHECKED fm_status fm_random_choose(uint32_t *chosen, fm_random *random, size_t count,
                                      size_t bound, fm_error *error);

#endif
