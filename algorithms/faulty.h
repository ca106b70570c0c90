/* Nodes that are made to misbehave, to try merge rules on. */
#ifndef FM_ALGORITHMS_FAULTY_H
#define FM_ALGORITHMS_FAULTY_H

#include "algorithms/algorithm.h"

extern const fm_family fm_fault_family;

/* Whether it asks for any. */
bool fm_faulty_is_set(fm_part faulty);

/* How many of the `nodes` are faulty: they are the first ones. */
size_t fm_faulty_count(fm_part faulty, size_t nodes);

static inline bool fm_work_is_faulty(const fm_work *work)
{
    const fm_experiment *experiment = work->setup->experiment;
    return work->node <= fm_faulty_count(experiment->faulty, experiment->nodes);
}

/* What a faulty node does to the labels of a batch, and to the shared part of its meme. */
void fm_faulty_spoil_labels(fm_part faulty, uint32_t *batch, size_t rows, fm_schema schema);
void fm_faulty_spoil_meme(fm_part faulty, float *meme, const float *global,
                          const fm_sharing *sharing, fm_random random);

/* Whether it needs a meme to spoil. */
bool fm_faulty_spoils_memes(fm_part faulty);

#endif
