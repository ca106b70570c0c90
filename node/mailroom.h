/*
 * The post of a host that has all the parties. Each box is a state in its store, so letters move to
 * disk and go into checkpoints as the nodes' own states do.
 */
#ifndef FM_NODE_MAILROOM_H
#define FM_NODE_MAILROOM_H

#include "algorithms/post.h"
#include "node/store.h"

typedef struct fm_mailroom fm_mailroom;

/* Borrows `store`. */
FM_CHECKED fm_status fm_mailroom_create(fm_mailroom **out, fm_store *store, size_t nodes,
                                        fm_error *error);
void fm_mailroom_destroy(fm_mailroom *mailroom);

fm_post fm_mailroom_post(fm_mailroom *mailroom);

#endif
