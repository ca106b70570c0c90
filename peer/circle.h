/*
 * A peer among its neighbours, with no one to call the rounds. It keeps step by its boxes:
 *
 * - Its memes take two in turn, as a neighbour may be a round behind and still want the last.
 * - One is stamped with the round that it is in, once it has committed all before.
 * - One is for neighbours to collect when they have committed their last round.
 *
 * While no wait runs out, peers thus mix just what a simulation would, also across a crash.
 */
#ifndef FM_PEER_CIRCLE_H
#define FM_PEER_CIRCLE_H

#include "algorithms/routes/gossip.h"
#include "node/office/office.h"

enum {
    FM_CARD_SLOT, /* see card.h */
    FM_ROUND_SLOT,
    FM_FAREWELL_SLOT,
    FM_MEME_SLOT,
    FM_PEER_SLOTS = FM_MEME_SLOT + 2,
};

/* Starts with the fields up to `stop`, and borrows what they point to. Must not be moved. */
typedef struct fm_circle {
    const fm_experiment *experiment;
    size_t self;
    fm_list addresses;
    fm_office_premises premises;
    const char *folder;
    const atomic_bool *stop;

    fm_office *office;
    fm_buffer room;
    fm_post post;         /* the office's */
    double lenient_until; /* with a neighbour that waits for another */
} fm_circle;

/* Listens, in place of any office that it has, and shows its card. `meme` is the bytes of one. */
FM_CHECKED fm_status fm_circle_open(fm_circle *circle, const json_t *card, size_t meme,
                                    fm_error *error);
void fm_circle_cleanup(fm_circle *circle);

/* All that are its neighbours in some round. */
fm_neighbours fm_circle_acquaintances(const fm_circle *circle);

/* From its line in the list; NULL if it has none. */
const char *fm_circle_name(const fm_circle *circle, size_t peer);

/* One quick try for a box of `peer`: its stamp, or 0. If it `collects`, `room` has the letter. */
FM_CHECKED fm_status fm_circle_glance(size_t *stamp, fm_circle *circle, size_t peer, size_t slot,
                                      bool collects, fm_error *error);

/*
 * Once all before `*round` is committed: waits until no one needs the meme that this round will
 * replace, and moves `*round` on if the neighbours have left it behind.
 */
FM_CHECKED fm_status fm_circle_enter(size_t *round, fm_circle *circle, fm_error *error);

/* For one task. */
fm_post fm_circle_post(fm_circle *circle);

/*
 * Once the last round is committed: stays until the neighbours have theirs, or for a deadline. If
 * it `is_repeated` after a restart, those that do not answer are taken to have left.
 */
FM_CHECKED fm_status fm_circle_leave(fm_circle *circle, bool is_repeated, fm_error *error);

#endif
