/*
 * The side of an office that others dial: a thread that checks who each request is from, holds
 * those that await a stamp, hands out letters, and at a shard takes them in.
 *
 * For each party it keeps at most one request and one open file, and no letter that is whole.
 */
#ifndef FM_NODE_OFFICE_COUNTER_H
#define FM_NODE_OFFICE_COUNTER_H

#include "node/office/fittings.h"

enum {
    FM_LONGEST_HOLD = 10 /* seconds */
};

typedef struct fm_counter fm_counter;

/* Borrows `port`, which no one else may use. */
FM_CHECKED fm_status fm_counter_create(fm_counter **out, fm_fittings *fittings, fm_port *port,
                                       fm_error *error);
void fm_counter_destroy(fm_counter *counter);

/* Answers those who await the letter that has just been put into `box`. Thread-safe. */
void fm_counter_announce(fm_counter *counter, fm_box box, size_t stamp);

#endif
