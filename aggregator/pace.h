/*
 * When to checkpoint. Time decides it, which is safe because a checkpoint changes no result.
 *
 * Left to itself, a run checkpoints once it has worked forty times as long as the checkpoint will
 * take, and for ten seconds at least. So checkpoints cost about a fortieth of it, whatever the
 * disk.
 */
#ifndef FM_AGGREGATOR_PACE_H
#define FM_AGGREGATOR_PACE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fm_pace {
    double interval; /* the user's, in seconds; below 0 to decide by cost */
    double last;     /* when the last checkpoint ended, or the run began */
    double seconds_per_byte;
} fm_pace;

fm_pace fm_pace_start(double interval, double now);
bool fm_pace_is_due(const fm_pace *pace, size_t bytes, double now);
void fm_pace_note(fm_pace *pace, size_t bytes, double began, double ended);

#endif
