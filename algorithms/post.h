/*
 * The post: how models pass between parties without the aggregator. The parties are the nodes, and
 * after them in number the shards, if the route has any.
 *
 * Each party has an office with boxes. A box has one writer, and holds its latest letter; so the
 * post takes bounded room, and sending a letter twice does no harm. A box is at its writer's own
 * office, or at a shard's. Letters outlast a crash as the state of their office's party does.
 *
 * A task fetches what an earlier exchange has sent, so in a simulation it never waits.
 */
#ifndef FM_ALGORITHMS_POST_H
#define FM_ALGORITHMS_POST_H

#include "base/bytes.h"
#include "base/text.h"

enum {
    FM_MOST_SHARDS = 1 << 10,
    FM_MOST_SLOTS = 1 << 20,
};

/* For people, who number shards from 1: "node 3", "shard 1". */
static inline fm_phrase fm_party_title(size_t party, size_t nodes)
{
    return party > nodes ? fm_phrase_of("shard %zu", party - nodes)
                         : fm_phrase_of("node %zu", party);
}

typedef struct fm_box {
    size_t office;
    size_t writer;
    size_t slot; /* from 0, and below the experiment's `slots` */
} fm_box;

typedef struct fm_letter {
    size_t stamp; /* rises from letter to letter in a box, as a round does; 0 for none */
    fm_bytes contents;
} fm_letter;

typedef enum fm_delivery {
    FM_BEFORE_RETURNING,
    FM_IN_BACKGROUND, /* it is safe at once, and arrives whenever its office can be reached */
} fm_delivery;

/* Thread-safe. Both give up with FM_STOPPED if the task is called off. */
typedef struct fm_post {
    fm_status (*send)(void *context, fm_box box, fm_letter letter, fm_delivery delivery,
                      fm_error *error);

    /*
     * The letter in `box`, copied into `room`. Between daemons it waits, up to the deadline, for a
     * stamp of `least` or more. What it then has may be older, or none, and that is no failure.
     */
    fm_status (*fetch)(void *context, fm_letter *letter, fm_buffer *room, fm_box box, size_t least,
                       fm_error *error);
    void *context;
    bool may_lag; /* between daemons: a letter that has not come may yet */
} fm_post;

#endif
