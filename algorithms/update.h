/*
 * The payload of an update under the algorithms for networks. The experiment fixes its size:
 *
 *     f64 numbers[plan.numbers]
 *     f32 report[shared size]     if the plan has one
 *     f32 meme[shared size]       or under a codec:
 *                                 f32 statistics[], and the change of the parameters, encoded
 */
#ifndef FM_ALGORITHMS_UPDATE_H
#define FM_ALGORITHMS_UPDATE_H

#include "algorithms/setup.h"

/* The arrays are in the shared layout. */
typedef struct fm_update {
    double numbers[FM_NUMBERS];
    const float *report;
    const float *meme;
} fm_update;

/* Scratch for either direction, which what comes out may point into. Starts as {0}. */
typedef struct fm_packer {
    fm_buffer change;
    fm_buffer output;
} fm_packer;

void fm_packer_cleanup(fm_packer *packer);

size_t fm_update_bytes(const fm_setup *setup);

/* Who packs, and what it got. */
typedef struct fm_sender {
    const fm_setup *setup;
    const float *global;
    fm_state *state; /* keeps what a codec has yet to send */
    fm_random random;
} fm_sender;

FM_CHECKED fm_status fm_update_pack(fm_bytes *payload, fm_packer *packer, const fm_update *update,
                                    fm_sender sender, fm_error *error);

/* Drops what a codec has yet to send. */
void fm_update_forget(fm_state *state);

/* Makes the room that unpacking needs. */
FM_CHECKED fm_status fm_packer_open(fm_packer *packer, const fm_setup *setup, fm_error *error);

/* False if the codec cannot read `payload`. Its size must be right; `update` may point into it. */
bool fm_update_unpack(fm_update *update, fm_packer *packer, const fm_setup *setup,
                      const float *global, fm_bytes payload);

#endif
