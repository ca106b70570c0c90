/*
 * The private state of a host's nodes. A state exists from a node's first task, and stays in memory
 * until the states together pass a budget; then those that have been idle longest are saved to a
 * shelf and let go. A node cannot tell the difference. Thread-safe.
 */
#ifndef FM_NODE_STORE_H
#define FM_NODE_STORE_H

#include "records/recorder.h"

typedef struct fm_store fm_store;

/* Where states are saved. The functions do as the recorder's, and are called one at a time. */
typedef struct fm_shelf {
    fm_status (*save)(void *context, const fm_node_state *states, size_t count, fm_error *error);
    fm_status (*load)(void *context, fm_state *state, size_t node, fm_error *error);
    void *context;
} fm_shelf;

/* The records themselves. Borrows `recorder`. */
fm_shelf fm_shelf_of(fm_recorder *recorder);

/* `budget` is in bytes, and does not count the states that are out on loan. */
FM_CHECKED fm_status fm_store_create(fm_store **out, fm_shelf shelf, size_t budget,
                                     fm_error *error);
void fm_store_destroy(fm_store *store);
FM_DEFINE_CLEANUP(fm_store, fm_store_destroy)

/* To one thread at a time. */
FM_CHECKED fm_status fm_store_lend(fm_state **state, fm_store *store, size_t node, fm_error *error);
FM_CHECKED fm_status fm_store_give_back(fm_store *store, fm_state *state, fm_error *error);

/* In place of giving it back: the node is then as it was last saved. */
void fm_store_discard(fm_store *store, fm_state *state);

/* The bytes in memory, and those of them that fm_store_save would write. */
size_t fm_store_bytes(fm_store *store);
size_t fm_store_unsaved_bytes(fm_store *store);

/* Saves every change, for a checkpoint. No state may be on loan. */
FM_CHECKED fm_status fm_store_save(fm_store *store, fm_error *error);

#endif
