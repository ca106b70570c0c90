/*
 * What a node found wrong with the memes of others, on its way to the records. Complaints come last
 * in an update, each as: u32 the node at fault, u8 its flaw, u32 the place of the tensor.
 */
#ifndef FM_ALGORITHMS_ROUTES_COMPLAINTS_H
#define FM_ALGORITHMS_ROUTES_COMPLAINTS_H

#include "algorithms/algorithm.h"
#include "base/rejection.h"

enum {
    FM_COMPLAINT_BYTES = 9,
    FM_MOST_COMPLAINTS = 256, /* in one update */
};

/* The numbers travel on the wire. */
typedef enum fm_flaw {
    FM_SOUND = 0,
    FM_ABSENT = 1,
    FM_MISSHAPEN = 2,
    FM_NOT_FINITE = 3, /* this and the next are about a tensor */
    FM_OUT_OF_RANGE = 4,
} fm_flaw;

typedef struct fm_complaint {
    size_t node;
    fm_flaw flaw;
    size_t tensor;
} fm_complaint;

/* Holds the meme of `node` to the limits of mean.h around `base`, or for NULL around 0. */
fm_complaint fm_complaint_about(const fm_setup *setup, size_t node, fm_bytes meme,
                                const float *base);

void fm_complaint_explain(fm_rejection *rejection, const fm_setup *setup, fm_complaint complaint);

/* Adds it, unless `complaints` is full or the meme was sound. */
void fm_put_complaint(fm_buffer *complaints, fm_complaint complaint);

/* Adds the complaints of node `by` to `heard`: all of them, or none if one is malformed. */
bool fm_complaints_hear(fm_buffer *heard, const fm_setup *setup, size_t by, fm_reader reader);

/* Moves them to the round's rejections, one for each node and flaw, whatever order they came in. */
FM_CHECKED fm_status fm_complaints_record(fm_buffer *rejections, fm_buffer *heard,
                                          const fm_setup *setup, fm_error *error);

#endif
