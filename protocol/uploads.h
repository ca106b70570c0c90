/* The payloads that are arriving in pieces. Each takes the memory of the whole, so they are few. */
#ifndef FM_PROTOCOL_UPLOADS_H
#define FM_PROTOCOL_UPLOADS_H

#include "protocol/pieces.h"

/* Starts with its first two fields. */
typedef struct fm_uploads {
    size_t most;
    double patience; /* the seconds after which one that has stalled gives way to another */
    fm_buffer slots;
} fm_uploads;

/*
 * Does fm_assembly_add in the slot of the node that `piece` is from, and points `have` at how far
 * that has come, until the next call. If there is no room now, `have` is NULL.
 */
FM_CHECKED fm_status fm_uploads_add(const fm_extent **have, fm_uploads *uploads, fm_message *piece,
                                    double now, fm_error *error);

/* Frees the node's slot, if it has one. */
void fm_uploads_release(fm_uploads *uploads, size_t node);

/* Frees the slots of all but the updates that `is_wanted` is true of. */
void fm_uploads_keep(fm_uploads *uploads,
                     bool (*is_wanted)(const void *context, size_t node, fm_task_key key),
                     const void *context);

size_t fm_uploads_count(const fm_uploads *uploads);

/* Forgets them all, and may be used again. */
void fm_uploads_cleanup(fm_uploads *uploads);

#endif
