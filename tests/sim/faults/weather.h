/*
 * The clock of the fault simulator, and its luck. A seed picks which faults there are, how often
 * each strikes, and when they all end.
 */
#ifndef FM_TESTS_WEATHER_H
#define FM_TESTS_WEATHER_H

#include "base/random.h"

enum {
    NODES = 5,
    ROUNDS = 6,
    PIECE_BYTES = 400, /* the model has 1,088 */
};

/* Times are in ticks. A message takes one, if nothing befalls it. */
enum {
    TICKS_A_SECOND = 4,
    LEASE = 48,
    CALL_TIMEOUT = 20,
    LONGEST_OUTAGE = 2 * LEASE,
    LONGEST_STORM = 1200,
};

typedef enum event {
    LOSS,
    DUPLICATE,
    DELAY,
    PARTITION,
    NODE_CRASH,
    NODE_CRASH_BEFORE_COMMIT,
    NODE_CRASH_AFTER_COMMIT,
    NODE_PAUSE,
    SLOW_TASK,
    NODE_LEAVE,
    AGGREGATOR_CRASH,
    AGGREGATOR_CRASH_BEFORE_COMMIT,
    AGGREGATOR_PAUSE,

    /* These are not drawn, but follow from the faults above: */
    REORDERING,
    NO_UPLOAD_SLOT,
    LEASE_LOST,
    TASK_ASKED_AGAIN,
    TASK_GIVEN_UP,
    UPDATE_LATE,
    UPDATE_STALE,
    ROUND_SKIPPED,
    ROUND_SHORT,
    END_AFTER_CALM,
    EVENTS,
    FAULTS = REORDERING,
} event;

const char *event_name(event what);

typedef struct weather {
    fm_random random;
    size_t now;
    size_t calm; /* no fault strikes or lasts from then on */
    double chances[FAULTS];
    size_t troubled[NODES + 1]; /* until when a fault last hurt each node; 0 is the aggregator */
    size_t *counts;             /* by event; borrowed */
} weather;

weather weather_of(uint64_t seed, size_t counts[EVENTS]);

/* Whether the fault befalls the node now. */
bool weather_strikes(weather *w, event fault, size_t node);

/* When trouble that starts now for the node is over. */
size_t weather_outage(weather *w, size_t node);

static inline double seconds_in(size_t ticks)
{
    return (double)ticks / TICKS_A_SECOND;
}

#endif
