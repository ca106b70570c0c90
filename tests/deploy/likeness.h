/* The simulator, as the judge of a deployed run. */
#ifndef FM_TESTS_LIKENESS_H
#define FM_TESTS_LIKENESS_H

#include "tests/deploy/fleet.h"

/*
 * Simulates fleet.json into runs.db. The latest deployed run there must have the same result,
 * rounds, metrics and global models, bit for bit.
 */
void assert_like_simulation(void);

/* After that: each node's folder must hold the local model that it had in the simulation. */
void assert_like_local_models(const char *export_flags);

/* Of two model files. */
void assert_same_weights(const char *path, const char *other);

#endif
