/* The small experiment of rig.h, with trees in place of networks. */
#ifndef FM_TESTS_ORCHARD_H
#define FM_TESTS_ORCHARD_H

#include "models/trees/grove.h"
#include "tests/support/rig.h"

#define wooded(test) cmocka_unit_test_setup_teardown(test, orchard_enter, sandbox_leave)

/* The labels other than `kind`, of which each settles the task. */
#define TWO_CLASSES "data.label=ripe data.ignore=['kind','mass','grade','tree'] "
#define MASSES "data.label=mass data.task=regress data.ignore=['kind','ripe','grade','tree'] "
#define GRADES "data.label=grade data.task=rank data.query=tree data.ignore=['kind','ripe','mass'] "

enum {
    ORCHARD_ROWS = 720
};

/*
 * Writes small.json: 3 rounds of trees of 6 leaves for the 3 classes of `kind`, among 4 nodes with
 * skewed shares. Its fruit.csv and test.csv have columns with more values than bins, with gaps and
 * with categories, one that is constant and one that is empty.
 */
void orchard_write(void);
int orchard_enter(void **state);

/* The global model of that run in runs.db. It lasts until the next call. */
fm_grove grove_of_run(size_t run);

#endif
