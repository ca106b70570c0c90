/* What an experiment says of its simulated devices. All zeros means no time and no faults. */
#ifndef FM_ALGORITHMS_DEVICES_H
#define FM_ALGORITHMS_DEVICES_H

#include "algorithms/distribution.h"

/* The mean lengths of a node's spells, in seconds. Both are set, or neither. */
typedef struct fm_churn {
    double online;
    double offline;
} fm_churn;

typedef struct fm_devices {
    fm_distribution speed;     /* GFLOP/s */
    fm_distribution bandwidth; /* Mbit/s */
    fm_distribution uplink;    /* Mbit/s */
    fm_distribution latency;   /* seconds */
    double jitter;
    double dropout;
    fm_churn churn;
    const char *trace;
} fm_devices;

/* Bounds that keep the arithmetic of the clock finite. */
#define FM_SLOWEST_RATE 1e-6
#define FM_FASTEST_RATE 1e9
#define FM_LONGEST_LATENCY 1e6

extern const fm_option fm_devices_options[];

/* Refuses settings that are each in range, and wrong together. */
FM_CHECKED fm_status fm_devices_check(const fm_devices *devices, fm_error *error);

/* Whether any task can take time or fail. */
bool fm_devices_are_set(const fm_devices *devices);

#endif
