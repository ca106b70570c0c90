/* The inside of a cluster, which it shares with its carrier: the thread that polls the fabric. */
#ifndef FM_SIM_RANKS_CARRIER_H
#define FM_SIM_RANKS_CARRIER_H

#include "base/thread.h"
#include "sim/ranks/cluster.h"
#include "sim/ranks/tray.h"

/* After one for each fm_recipient. */
enum {
    FM_ANSWERS = FM_FOR_CHIEF + 1,
    FM_OUTBOX,
    FM_TRAYS,
};

struct fm_cluster {
    fm_cluster_options options;
    fm_thread carrier;

    pthread_mutex_t mutex;
    fm_tray trays[FM_TRAYS];
    size_t calls;
    fm_status status; /* what all waits yield, once it is not FM_OK */
    fm_error cause;   /* which then stays as it is */
    bool has_ended;
    bool is_closing;

    /* How the carrier ended: */
    fm_status outcome;
    fm_error loss;
};

/* Until all ranks have closed, or one is lost. */
void *fm_carrier_run(void *cluster);

/* Puts a packet for this rank in its tray. */
FM_CHECKED fm_status fm_cluster_deliver(fm_cluster *cluster, fm_packet *packet, fm_error *error);

#endif
