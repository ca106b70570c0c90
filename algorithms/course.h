/* The training loop: a node's one or two models on its rows, with an algorithm's hooks. */
#ifndef FM_ALGORITHMS_COURSE_H
#define FM_ALGORITHMS_COURSE_H

#include "algorithms/desk.h"

/* Must not be moved once it has run. */
typedef struct fm_course {
    const fm_work *work;
    const fm_algorithm *algorithm;
    fm_task task;
    size_t head_steps; /* the first of the task's, in which the meme's head learns alone */
    bool goes_on;      /* in the rows, from where the node's last course stopped */
    size_t place;      /* the batches of those before it, if so */

    /* Opened by the caller, or NULL: */
    fm_learner *local;
    fm_learner *meme;
} fm_course;

/* The rows of one batch. */
size_t fm_course_batch_rows(const fm_work *work);

/* A round's training on so many rows, for a node that does not straggle and has no head. */
size_t fm_course_steps(const fm_training *training, size_t rows);
double fm_course_epochs(const fm_training *training, size_t rows);

/* A round's training, as the experiment has it for this node. It has no slices yet. */
fm_course fm_course_of_round(const fm_work *work);

/* Once that has run: notes in the node's state where the next one starts. */
FM_CHECKED fm_status fm_course_keep_place(const fm_course *course, fm_error *error);

/* Fine-tuning: on the labels alone, whatever the algorithm. */
fm_course fm_course_of_tuning(const fm_work *work);

/* Steps `first` to `end` - 1. A step depends only on its number, so the loop can stop and go on. */
FM_CHECKED fm_status fm_course_run(fm_course *course, fm_desk *desk, size_t first, size_t end,
                                   fm_error *error);

#endif
