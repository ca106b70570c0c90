/*
 * The books of the fault simulator. They outlast every crash, and are kept from what the nodes
 * commit and what the algorithm is handed, with no look at the aggregator's own counts.
 */
#ifndef FM_TESTS_AUDIT_H
#define FM_TESTS_AUDIT_H

#include "tests/sim/faults/weather.h"
#include "tests/support/rig.h"

enum {
    MODEL_FLOATS = 272
};

/* Starts with its first field. */
typedef struct audit {
    const rig *rig;

    /* What has been committed, by round: */
    size_t rounds;
    uint64_t models[ROUNDS + 1];
    uint64_t reports[ROUNDS + 1];
    bool trained[ROUNDS + 1][NODES + 1];
    uint64_t updates[ROUNDS + 1][NODES + 1];
    size_t merged[NODES + 1]; /* the round of the last task of each node that has counted */

    /* This try of the round under way: */
    size_t accepted[NODES + 1]; /* the round of the task, or 0 */
    double sums[MODEL_FLOATS];
    double weight;
} audit;

/* The experiment's algorithm, with each update that it accepts entered in `books`. */
const fm_algorithm *audit_watch(audit *books, const fm_algorithm *algorithm);

/* Each checks what it is told against the books, and then enters it. */
void audit_node_commit(audit *books, const fm_message *task, const fm_message *update,
                       const fm_state *state);
void audit_first_commit(audit *books, const fm_state *state);
void audit_round_commit(audit *books, const fm_round_report *report, const fm_state *state);

/* Of all in a report but its times. */
uint64_t report_fingerprint(const fm_round_report *report);
uint64_t model_fingerprint(const fm_state *state);

/* What a commit and a restart do. */
void copy_state(fm_state *to, const fm_state *from);

#endif
