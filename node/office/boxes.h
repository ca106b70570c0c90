/*
 * Boxes on disk. Each is a file OFFICE-WRITER-SLOT, which is replaced as a whole:
 *
 *     u64 stamp, u64 serial, u64 fingerprint, u64 size, and the letter
 *
 * Thread-safe, but for two puts into one box at once.
 */
#ifndef FM_NODE_OFFICE_BOXES_H
#define FM_NODE_OFFICE_BOXES_H

#include "algorithms/post.h"

typedef struct fm_boxes fm_boxes;

/* Makes the folder if need be. */
FM_CHECKED fm_status fm_boxes_create(fm_boxes **out, const char *folder, fm_error *error);
void fm_boxes_destroy(fm_boxes *boxes);
FM_DEFINE_CLEANUP(fm_boxes, fm_boxes_destroy)

/*
 * The letter is on the disk when this returns. The high half of `serial` stands for the process
 * that wrote it, and the low half counts its letters. One that the network has held up behind a
 * later one is dropped. Stamps cannot tell that, as a round that is run again goes back.
 */
FM_CHECKED fm_status fm_boxes_put(fm_boxes *boxes, fm_box box, fm_letter letter, uint64_t serial,
                                  fm_error *error);

/* A letter as it was when its box was opened, whatever has come since. Starts as {0}. */
typedef struct fm_envelope {
    size_t stamp; /* 0 if the box was empty */
    uint64_t serial;
    uint64_t fingerprint; /* only of a letter that goes in pieces */
    size_t size;
    bool is_open;
    int file;
} fm_envelope;

/* Replaces what `envelope` held. */
FM_CHECKED fm_status fm_boxes_open(fm_envelope *envelope, const fm_boxes *boxes, fm_box box,
                                   fm_error *error);
void fm_envelope_cleanup(fm_envelope *envelope);

/* Replaces the contents of `room` with at most `most` bytes of the letter, from `offset` on. */
FM_CHECKED fm_status fm_envelope_read(fm_buffer *room, const fm_envelope *envelope, size_t offset,
                                      size_t most, fm_error *error);

FM_CHECKED fm_status fm_boxes_stamp(size_t *stamp, const fm_boxes *boxes, fm_box box,
                                    fm_error *error);

/* Empties the box if the letter in it is that one. */
FM_CHECKED fm_status fm_boxes_remove(fm_boxes *boxes, fm_box box, uint64_t serial, fm_error *error);

/* Appends an fm_box for each that has a letter. */
FM_CHECKED fm_status fm_boxes_list(fm_buffer *list, const fm_boxes *boxes, fm_error *error);

#endif
