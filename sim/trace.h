/* A trace file: what the devices of particular nodes are like, and when that changes. */
#ifndef FM_SIM_TRACE_H
#define FM_SIM_TRACE_H

#include "base/hash.h"

/* The numbers pick random streams: add to the end. */
typedef enum fm_device_trait {
    FM_TRAIT_ONLINE,    /* 1 or 0 */
    FM_TRAIT_SPEED,     /* GFLOP/s */
    FM_TRAIT_BANDWIDTH, /* Mbit/s */
    FM_TRAIT_UPLINK,    /* Mbit/s */
    FM_TRAIT_LATENCY,   /* seconds */
    FM_TRAIT_DROPOUT,   /* a chance */
    FM_TRAITS,
} fm_device_trait;

typedef struct fm_conditions {
    double traits[FM_TRAITS]; /* NaN where the trace has said nothing yet */
    double until;             /* the time of the node's next row; INFINITY after its last */
} fm_conditions;

/* Read-only once it is created. */
typedef struct fm_trace fm_trace;

/* For nodes from 1 to `nodes`. Without a `path`, the trace says nothing. */
FM_CHECKED fm_status fm_trace_create(fm_trace **out, const char *path, size_t nodes,
                                     fm_error *error);
void fm_trace_destroy(fm_trace *trace);
FM_DEFINE_CLEANUP(fm_trace, fm_trace_destroy)

/* Of the values, so it outlasts a change of spelling or order. Empty without a file. */
fm_digest fm_trace_digest(const fm_trace *trace);

fm_conditions fm_trace_at(const fm_trace *trace, size_t node, double time);

#endif
