/* An office's links to the others, of which it keeps the latest few. Thread-safe. */
#ifndef FM_NODE_OFFICE_LINKS_H
#define FM_NODE_OFFICE_LINKS_H

#include "node/office/fittings.h"
#include "node/office/slip.h"

typedef struct fm_links fm_links;

FM_CHECKED fm_status fm_links_create(fm_links **out, const fm_fittings *fittings, fm_error *error);
void fm_links_destroy(fm_links *links);

typedef struct fm_call {
    fm_message_type type; /* AWAIT, COLLECT or LETTER */
    fm_slip slip;
    fm_bytes contents; /* of a LETTER */
    fm_buffer *room;   /* for those of the one that COLLECT brings */
    double timeout;    /* for each piece */
    const atomic_bool *stop;
} fm_call;

/*
 * One try, at the office that the slip names, whose outcome the contacts are told. Whatever the
 * other end does, the only failures are FM_FAILED and FM_STOPPED.
 */
FM_CHECKED fm_status fm_links_call(size_t *stamp, fm_links *links, const fm_call *call,
                                   fm_error *error);

/* Hangs up those that have been idle for a while, before the other end has to. */
void fm_links_tidy(fm_links *links);

#endif
