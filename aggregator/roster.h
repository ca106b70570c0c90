/* What the aggregator is told about nodes, be they real or simulated, and how it draws them. */
#ifndef FM_AGGREGATOR_ROSTER_H
#define FM_AGGREGATOR_ROSTER_H

#include "algorithms/algorithm.h"

/* One task on one node. */
typedef struct fm_errand {
    size_t node;
    size_t round;
    size_t exchange; /* within the round, from 0 */
    double flops;
    size_t bytes_down;
    size_t bytes_up;
} fm_errand;

/* Times are seconds on the aggregator's clock. */
typedef struct fm_roster {
    const void *context;

    /* For training. */
    size_t (*rows)(const void *context, size_t node);

    /* NULL if all nodes are always there, and always answer. */
    bool (*is_present)(const void *context, size_t node, double now);

    /*
     * When the update of a task that is set at `now` will arrive; INFINITY for never. With it the
     * clock is virtual, and goes by itself. NULL where only time will tell.
     */
    double (*arrival)(const void *context, fm_errand errand, double now);

    size_t only; /* in a peer, the one node that there is; otherwise 0 */
} fm_roster;

/* Whether a round may count on the node. Under a quorum of all, it has no choice. */
bool fm_roster_expects(const fm_roster *roster, const fm_experiment *experiment, size_t node,
                       double now);

typedef struct fm_draw {
    size_t count;
    size_t round;
    double now;
    bool (*admits)(const void *context, fm_member member);
    const void *context;
} fm_draw;

/*
 * Replaces `members` with an even draw from the nodes that are expected and admitted, or with all
 * of those if they are too few. While all are, the seed and round alone decide.
 */
FM_CHECKED fm_status fm_roster_draw(fm_buffer *members, const fm_roster *roster,
                                    const fm_experiment *experiment, fm_draw draw, fm_error *error);

/* Poisson sampling: each node that is expected is in by its own `chance`. In rising order. */
FM_CHECKED fm_status fm_roster_toss(fm_buffer *members, const fm_roster *roster,
                                    const fm_experiment *experiment, fm_random *random,
                                    double chance, double now, fm_error *error);

#endif
