/*
 * What a request to an office says, and which fields of a message carry it. Like any host's, it
 * also has the run in its key, and the party that asks as the one that it serves. An answer has
 * only the stamp.
 */
#ifndef FM_NODE_OFFICE_SLIP_H
#define FM_NODE_OFFICE_SLIP_H

#include "algorithms/post.h"
#include "protocol/message.h"

typedef struct fm_slip {
    fm_box box;
    size_t stamp; /* of a letter; in AWAIT, the least that will do */
    double hold;  /* in AWAIT: the seconds after which any will */

    /* In LETTER: */
    uint64_t serial; /* see boxes.h */
    fm_delivery delivery;
} fm_slip;

static inline fm_message fm_slip_message(fm_message_type type, fm_slip slip, fm_bytes payload)
{
    return (fm_message){
        .type = type,
        .to = slip.box.office,
        .from = slip.box.writer,
        .task = slip.box.slot,
        .key = {.exchange = slip.delivery, .basis = slip.stamp},
        .rate = slip.hold,
        .token = slip.serial,
        .payload = payload,
    };
}

static inline fm_slip fm_slip_of(const fm_message *message)
{
    return (fm_slip){
        .box = {message->to, message->from, message->task},
        .stamp = message->key.basis,
        .hold = message->rate,
        .serial = message->token,
        .delivery = message->key.exchange ? FM_IN_BACKGROUND : FM_BEFORE_RETURNING,
    };
}

static inline bool fm_box_same(fm_box a, fm_box b)
{
    return a.office == b.office && a.writer == b.writer && a.slot == b.slot;
}

#endif
