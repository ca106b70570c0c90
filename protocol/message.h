/*
 * The messages between hosts and the aggregator. A host asks, and the aggregator answers:
 *
 *     POLL or UPDATE   ->   TASK, WAIT, END or REFUSAL
 *
 * An update is also a poll, so a busy host makes one round trip a task. All types have one layout,
 * little-endian, with the fields that a type does not use left at zero:
 *
 *     "FMEM", u32 version              never moved, so that any version can refuse any other
 *     u8 type, u8 flags                flag 1: score the meme
 *     u32 run, round, exchange
 *     u32 task, from, to
 *     u32 first node, u32 node count   the nodes that the sending host serves
 *     f64 rate
 *     scores                           see fm_put_scores
 *     text tensor, text reason         why a node's training failed, or why a message is refused
 *     u64 payload size
 *     zeros up to a multiple of 8, and the payload
 */
#ifndef FM_PROTOCOL_MESSAGE_H
#define FM_PROTOCOL_MESSAGE_H

#include "base/score.h"

enum {
    FM_PROTOCOL_VERSION = 1
};

typedef enum fm_message_type {
    FM_MESSAGE_POLL = 1,
    FM_MESSAGE_UPDATE = 2,
    FM_MESSAGE_TASK = 3,
    FM_MESSAGE_WAIT = 4, /* nothing yet; poll again */
    FM_MESSAGE_END = 5,
    FM_MESSAGE_REFUSAL = 6,
} fm_message_type;

typedef struct fm_node_range {
    size_t first;
    size_t count;
} fm_node_range;

static inline bool fm_node_range_has(fm_node_range range, size_t node)
{
    return node - range.first < range.count;
}

/* With the node, this names a task once and for all; an update carries its task's. */
typedef struct fm_task_key {
    size_t run;
    size_t round;
    size_t exchange; /* within the round, from 0 */
} fm_task_key;

typedef struct fm_message {
    fm_message_type type;
    bool scores_meme;
    fm_task_key key;
    size_t task; /* its kind */
    size_t from; /* a node, or 0 for the aggregator */
    size_t to;
    fm_node_range served;
    double rate; /* in a task, the round's; in an update, the one that the node used */
    fm_scores scores;
    fm_rejection fault;
    fm_bytes payload; /* borrowed */
} fm_message;

/* Replaces the contents of `head` with all that comes before the payload. */
FM_CHECKED fm_status fm_message_encode_head(fm_buffer *head, const fm_message *message,
                                            fm_error *error);

/* Of the head and the payload together: the bytes that the message takes on the wire. */
size_t fm_message_size(const fm_message *message);

/* The payload points into `wire`. */
FM_CHECKED fm_status fm_message_decode(fm_message *message, fm_bytes wire, fm_error *error);

#endif
