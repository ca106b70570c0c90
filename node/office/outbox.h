/*
 * The letters that go in the background. Each waits on disk, in a box like the one that it is for,
 * until a thread has delivered it. Thread-safe.
 */
#ifndef FM_NODE_OFFICE_OUTBOX_H
#define FM_NODE_OFFICE_OUTBOX_H

#include "node/office/links.h"

typedef struct fm_outbox fm_outbox;

/* Starts with those that an earlier process has left. Its thread also keeps `links` tidy. */
FM_CHECKED fm_status fm_outbox_create(fm_outbox **out, const fm_fittings *fittings, fm_links *links,
                                      fm_error *error);
void fm_outbox_destroy(fm_outbox *outbox);

/* It replaces one for the same box that has not gone yet. */
FM_CHECKED fm_status fm_outbox_add(fm_outbox *outbox, fm_box box, fm_letter letter, uint64_t serial,
                                   fm_error *error);

#endif
