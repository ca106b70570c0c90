/*
 * A rank's tasks, on their way from the chief to the host's threads, and their updates on the way
 * back. Where the tasks came with terms, updates go into a subtotal, and only their scores and
 * numbers travel. It is sent when the rank runs out of work, just ahead of the last of them, so the
 * exchange cannot close without it. Thread-safe.
 */
#ifndef FM_SIM_RANKS_AGENDA_H
#define FM_SIM_RANKS_AGENDA_H

#include "node/host.h"
#include "sim/ranks/cluster.h"

/* All of it is borrowed. */
typedef struct fm_agenda_options {
    fm_cluster *cluster;
    const fm_setup *setup;
    const fm_partition *partition;
    fm_store *store;
    size_t threads;
} fm_agenda_options;

typedef struct fm_agenda fm_agenda;

FM_CHECKED fm_status fm_agenda_create(fm_agenda **out, fm_agenda_options options, fm_error *error);

/* Once the host is gone. */
void fm_agenda_destroy(fm_agenda *agenda);

fm_agent fm_agenda_agent(fm_agenda *agenda);

/* Shares both packets. */
FM_CHECKED fm_status fm_agenda_add(fm_agenda *agenda, fm_packet *tasks, fm_packet *payload,
                                   fm_error *error);

/* Dismisses every thread that asks from now on. */
void fm_agenda_close(fm_agenda *agenda);

#endif
