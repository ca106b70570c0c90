/* What ranks send each other. Numbers are u64, and a text or a blob follows its length. */
#ifndef FM_SIM_RANKS_PACKET_H
#define FM_SIM_RANKS_PACKET_H

#include "base/bytes.h"

#include <stdatomic.h>

/* A call is answered by a packet of the kind FM_PACKET_ANSWER. The numbers travel. */
typedef enum fm_packet_kind {
    /* Between rank 0 and the others, for the cluster itself: */
    FM_PACKET_FAILURE, /* status, text */
    FM_PACKET_END,
    FM_PACKET_BEAT,
    FM_PACKET_ALARM, /* request, signal */

    /* To a deputy: */
    FM_PACKET_BRIEF,      /* briefing.c */
    FM_PACKET_START,      /* the marks of depot.h */
    FM_PACKET_PAYLOAD,    /* of the tasks to come */
    FM_PACKET_TASKS,      /* blob terms; for each task, a blob with its message */
    FM_PACKET_CHECKPOINT, /* save all states, and say so */
    FM_PACKET_FETCH,      /* a call: a box, the least stamp -> stamp, blob letter */

    /* To the chief: */
    FM_PACKET_READY,    /* threads */
    FM_PACKET_SUBTOTAL, /* see fm_summing */
    FM_PACKET_UPDATES,  /* for each, the bytes summed and a blob with its message; bytes unsaved */
    FM_PACKET_SAVED,    /* after CHECKPOINT */
    FM_PACKET_SAVE,     /* a call: a count of states, and each one's node and changed parts */
    FM_PACKET_LOAD,     /* a call: node -> its parts */

    FM_PACKET_ANSWER,
} fm_packet_kind;

/* It may have several owners, on any threads, and must not change once it has been sent. */
typedef struct fm_packet {
    fm_packet_kind kind;
    size_t from; /* a rank */
    size_t call; /* its number, in a call and its answer */
    fm_buffer body;
    atomic_size_t owners;
} fm_packet;

FM_CHECKED fm_status fm_packet_create(fm_packet **out, fm_packet_kind kind, fm_error *error);

/* Adds an owner, who must destroy it too. */
fm_packet *fm_packet_share(fm_packet *packet);
void fm_packet_destroy(fm_packet *packet);
FM_DEFINE_CLEANUP(fm_packet, fm_packet_destroy)

static inline fm_reader fm_packet_read(const fm_packet *packet)
{
    return (fm_reader){.rest = fm_buffer_bytes(&packet->body)};
}

/* A blob is padded, so that it stays aligned for doubles among numbers. This one has two halves. */
void fm_put_blob_of(fm_buffer *body, fm_bytes head, fm_bytes tail);
void fm_put_blob(fm_buffer *body, fm_bytes blob);
fm_bytes fm_get_blob(fm_reader *reader);

#endif
