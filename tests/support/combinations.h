/* A few experiments among three nodes that between them have every part of an algorithm. */
#ifndef FM_TESTS_COMBINATIONS_H
#define FM_TESTS_COMBINATIONS_H

#include "base/bytes.h"

enum {
    COMBINATION_ROUNDS = 6
};

/* Writes the files that they start from. */
void combinations_prepare(void);

size_t combination_count(void);

/* The first ones give the same bits deployed. The rest need more nodes, or the simulator. */
size_t deployable_combinations(void);

/* As settings for rig.h. They last until the next call. */
const char *combination(size_t index);

#endif
