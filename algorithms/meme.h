/*
 * A meme's stay on a node: it is made from a task, trained, and sent off as an update.
 *
 * A task's payload is the shared part of the global model. For training, the guide follows it if
 * the plan sends that.
 */
#ifndef FM_ALGORITHMS_MEME_H
#define FM_ALGORITHMS_MEME_H

#include "algorithms/course.h"

/* Points `weights` at the task's global model with the node's private part, which it keeps. */
FM_CHECKED fm_status fm_meme_receive(float **weights, fm_desk *desk, const fm_work *work,
                                     fm_error *error);

/* Gives `task` the slices of the meme at `weights`. They last until the desk's next task. */
FM_CHECKED fm_status fm_meme_slice(fm_task *task, fm_desk *desk, const fm_work *work,
                                   float *weights, fm_error *error);

/*
 * Training that blows up must not stay with the node, or it would never train well again. So the
 * first copies its memory and its private part, once the meme has its slices. The second puts them
 * back, and drops what a codec has yet to send, if the work has a fault or the aggregator would
 * find the update out of range.
 */
FM_CHECKED fm_status fm_meme_save(fm_desk *desk, const fm_work *work, const float *weights,
                                  fm_error *error);
void fm_meme_undo_if_wild(const fm_desk *desk, const fm_work *work, float *weights);

/* Sets the work's update. A meme without a private part may be spoilt by that. */
FM_CHECKED fm_status fm_meme_send(fm_work *work, fm_desk *desk, const fm_task *task, float *weights,
                                  fm_error *error);

/* What all this takes. */
fm_needs fm_meme_needs(const fm_setup *setup);

#endif
