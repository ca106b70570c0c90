/*
 * The messages between hosts and the aggregator, and between parties and their offices
 * (node/office/slip.h). docs/protocol.md gives their bytes, and what answers what. The simulator's
 * own host only polls and updates.
 */
#ifndef FM_PROTOCOL_MESSAGE_H
#define FM_PROTOCOL_MESSAGE_H

#include "base/rejection.h"
#include "base/score.h"

enum {
    FM_PROTOCOL_VERSION = 1,
    FM_LARGEST_HEAD = 1280,
};

typedef enum fm_message_type {
    FM_MESSAGE_NONE = 0,
    FM_MESSAGE_POLL = 1,
    FM_MESSAGE_UPDATE = 2,
    FM_MESSAGE_TASK = 3,
    FM_MESSAGE_WAIT = 4, /* poll again; with a reason if an update came too late */
    FM_MESSAGE_END = 5,
    FM_MESSAGE_REFUSAL = 6,
    FM_MESSAGE_HELLO = 7,
    FM_MESSAGE_OFFER = 8,
    FM_MESSAGE_JOIN = 9,
    FM_MESSAGE_WELCOME = 10,
    FM_MESSAGE_FETCH = 11,
    FM_MESSAGE_START = 12,
    FM_MESSAGE_HEARTBEAT = 13,
    FM_MESSAGE_LEAVE = 14,
    FM_MESSAGE_MORE = 15,  /* send the next piece */
    FM_MESSAGE_BUSY = 16,  /* ask again in a while */
    FM_MESSAGE_STALE = 17, /* the offer has changed, or the node is not known; start from HELLO */
    FM_MESSAGE_LOOK_UP = 18,
    FM_MESSAGE_ADDRESS = 19,
    FM_MESSAGE_AWAIT = 20,
    FM_MESSAGE_STAMP = 21,
    FM_MESSAGE_COLLECT = 22,
    FM_MESSAGE_LETTER = 23,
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
    uint64_t run; /* deployed, the fingerprint of the offer */
    size_t round;
    size_t exchange; /* within the round, from 0 */

    /*
     * Deployed, the fingerprint of the payload: a round that is run again may come out otherwise.
     */
    uint64_t basis;
} fm_task_key;

static inline bool fm_task_key_before(fm_task_key a, fm_task_key b)
{
    return a.round != b.round ? a.round < b.round : a.exchange < b.exchange;
}

/* Whether two keys of one run name the same task. */
static inline bool fm_task_key_same(fm_task_key a, fm_task_key b)
{
    return a.round == b.round && a.exchange == b.exchange && a.basis == b.basis;
}

/* So many bytes of the payload that has this fingerprint. See pieces.h. */
typedef struct fm_extent {
    size_t size;
    uint64_t fingerprint;
} fm_extent;

/* A token's low half stands for a state folder, and its high half for one process that uses it. */
static inline uint32_t fm_token_folder(uint64_t token)
{
    return (uint32_t)token;
}

/* A new half, from the system's generator. */
uint32_t fm_token_half(void);

typedef struct fm_message {
    fm_message_type type;
    bool scores_meme;
    fm_task_key key;
    size_t task; /* its kind */
    size_t from; /* a node, or 0 for the aggregator */
    size_t to;
    fm_node_range served;
    uint64_t token;    /* a deployed node's */
    double rate;       /* in a task, the round's; in an update, the one that the node used */
    size_t bytes_peer; /* in an update, what its task sent and fetched by post */
    fm_scores scores;
    fm_rejection fault;

    fm_extent whole;  /* all zero unless the payload is a piece */
    size_t offset;    /* of the piece */
    fm_extent have;   /* what the sender has so far of a payload that is on its way to it */
    fm_bytes payload; /* borrowed */

    /* Never on the wire: the bytes of an update's payload that have gone into a subtotal. */
    size_t summed;
} fm_message;

/* One that has only its type and a reason, as a refusal does. */
fm_message fm_message_saying(fm_message_type type, const char *reason);

/* Replaces the contents of `head` with all that comes before the payload. */
FM_CHECKED fm_status fm_message_encode_head(fm_buffer *head, const fm_message *message,
                                            fm_error *error);

/* Appends the head and the payload. */
FM_CHECKED fm_status fm_message_append(fm_buffer *wire, const fm_message *message, fm_error *error);

/* Of the head and the payload together: the bytes that the message takes on the wire. */
size_t fm_message_size(const fm_message *message);

/* The payload points into `wire`. The texts come out as printable ASCII. */
FM_CHECKED fm_status fm_message_decode(fm_message *message, fm_bytes wire, fm_error *error);

#endif
