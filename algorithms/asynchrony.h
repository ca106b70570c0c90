/*
 * Rounds that do not wait for all their nodes: FedBuff (Nguyen et al., arXiv 2106.06639) and
 * FedAsync (Xie et al., arXiv 1903.03934).
 *
 * A round ends once it has a buffer's worth of updates. The other nodes work on, and their updates
 * count in a later round. An update's staleness is the number of rounds that have ended meanwhile.
 */
#ifndef FM_ALGORITHMS_ASYNCHRONY_H
#define FM_ALGORITHMS_ASYNCHRONY_H

#include "algorithms/experiment.h"
#include "algorithms/sharing.h"

extern const fm_family fm_asynchrony_family;

bool fm_asynchrony_is_on(const fm_experiment *experiment);

/* Once the number of nodes is known: fills in what follows from it, and checks. */
FM_CHECKED fm_status fm_asynchrony_settle(fm_experiment *experiment, fm_error *error);

/* The updates that end a round, and the most staleness that one may have; also when it is off. */
size_t fm_asynchrony_buffer(const fm_experiment *experiment);
size_t fm_asynchrony_bound(const fm_experiment *experiment);

/* The most rounds whose tasks can be out at one time. */
size_t fm_asynchrony_versions(const fm_experiment *experiment);

/* A meme as it came, with the model that it started from and the global model as it is now. */
typedef struct fm_stale_meme {
    const float *meme;
    const float *start;
    const float *global;
    size_t staleness;
} fm_stale_meme;

/*
 * The meme that a merge should take in its place: one whose change from the present global model is
 * what the update is worth. That is `stale.meme` itself, or else written to `room`.
 */
const float *fm_asynchrony_refresh(float *room, const fm_experiment *experiment,
                                   const fm_sharing *sharing, fm_stale_meme stale);

#endif
