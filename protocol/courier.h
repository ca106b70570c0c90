/*
 * A host's side of one request, as a state machine without I/O: it says what to send, and takes
 * what comes back, until the request has gone and its answer has come, in however many pieces.
 * After a silence, the same is simply sent again.
 */
#ifndef FM_PROTOCOL_COURIER_H
#define FM_PROTOCOL_COURIER_H

#include "protocol/pieces.h"

/* What all requests of a host carry. */
typedef struct fm_badge {
    fm_node_range served;
    uint64_t run;
    uint64_t token;
} fm_badge;

/* Starts with its first four fields, which may change between requests. */
typedef struct fm_courier {
    fm_badge badge;
    size_t piece_bytes;    /* SIZE_MAX where nothing needs cutting */
    size_t largest_answer; /* of its payload */
    const char *whom;      /* it asks, for people; may stay NULL for the aggregator */

    fm_message next; /* what to send */
    fm_message request;
    uint64_t fingerprint;
    fm_assembly assembly;
} fm_courier;

/* Borrows the request's payload until the answer has come. */
FM_CHECKED fm_status fm_courier_begin(fm_courier *courier, const fm_message *request,
                                      fm_error *error);

typedef enum fm_courier_step {
    FM_SEND_NEXT,
    FM_SEND_LATER,
    FM_ANSWERED,
} fm_courier_step;

/*
 * Takes the answer to `next`. On FM_ANSWERED, `answer` has become the whole one. A refusal, or an
 * answer that is too large, is FM_INVALID.
 */
FM_CHECKED fm_status fm_courier_take(fm_courier_step *step, fm_courier *courier, fm_message *answer,
                                     fm_error *error);
void fm_courier_cleanup(fm_courier *courier);

#endif
