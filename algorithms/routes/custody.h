/*
 * What gossip and the relay share on a node. It keeps a meme from round to round, trains that as
 * any other (averaging.h), and leaves it in its box for others to fetch. A meme here is the shared
 * part (sharing.h), and a letter is just that, stamped with its round.
 */
#ifndef FM_ALGORITHMS_ROUTES_CUSTODY_H
#define FM_ALGORITHMS_ROUTES_CUSTODY_H

#include "algorithms/routes/complaints.h"

typedef struct fm_custody_desk {
    void *inner;
    fm_buffer meme;
    fm_buffer letter;
    fm_buffer sums;
    fm_buffer complaints;
    fm_buffer update;
} fm_custody_desk;

/* For a route's table of hooks, and its node's half. */
void fm_custody_plan(fm_experiment *experiment);
FM_CHECKED fm_status fm_custody_settle(fm_experiment *experiment, fm_error *error);
FM_CHECKED fm_status fm_custody_create_desk(void **desk, fm_error *error);
void fm_custody_destroy_desk(void *desk);

/* All but the size of a task. */
fm_needs fm_custody_needs(const fm_setup *setup, fm_member member);

/* Each puts a meme on the desk: the run's first, or the one that the node keeps. */
FM_CHECKED fm_status fm_custody_take_first(fm_custody_desk *desk, const fm_work *work,
                                           fm_error *error);
FM_CHECKED fm_status fm_custody_take_kept(fm_custody_desk *desk, const fm_work *work,
                                          fm_error *error);

/* Gives a node that has no meme yet one with first weights of its own. */
FM_CHECKED fm_status fm_custody_start_apart(fm_custody_desk *desk, const fm_work *work,
                                            fm_error *error);

FM_CHECKED fm_status fm_custody_keep(const fm_work *work, const float *meme, fm_error *error);

/*
 * Trains the meme on the desk, keeps it and posts it. If training fails, the work has a fault, and
 * what is kept and posted is the meme as it was.
 */
FM_CHECKED fm_status fm_custody_train(fm_custody_desk *desk, fm_work *work, fm_error *error);

/* Puts the meme that `node` posted in `round`, or since, in `desk->letter`, and looks it over. */
FM_CHECKED fm_status fm_custody_fetch(fm_complaint *finding, fm_custody_desk *desk, fm_work *work,
                                      size_t node, size_t round, const float *base,
                                      fm_error *error);

/* Ends the work with what is in `desk->update`, and the complaints after it. */
FM_CHECKED fm_status fm_custody_answer(fm_custody_desk *desk, fm_work *work, fm_error *error);

/* The engine's own tasks, with the meme that the node keeps in place of a global model. */
FM_CHECKED fm_status fm_custody_judge(fm_custody_desk *desk, fm_work *work, fm_error *error);

#endif
