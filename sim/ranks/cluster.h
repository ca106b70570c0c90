/*
 * The ranks of one job, as one of them sees them: packets between any two, calls, and one ending.
 *
 * MPI can only be polled, and its own waits spin. So one thread of the cluster's does all the
 * polling, and sleeps in between: briefly while packets are moving, and longer once they are not.
 * All other threads wait on it, at no cost. Thread-safe.
 *
 * Rank 0 decides the end. Another rank that fails, or gets a signal, only tells it so.
 */
#ifndef FM_SIM_RANKS_CLUSTER_H
#define FM_SIM_RANKS_CLUSTER_H

#include "sim/ranks/fabric.h"
#include "sim/ranks/packet.h"

/* What a signal handler sets, the signal first. Rank 0's is set whenever any rank's is. */
typedef struct fm_alarm {
    atomic_int request; /* an fm_stop_request */
    atomic_int signal;
} fm_alarm;

typedef struct fm_cluster_options {
    fm_fabric fabric;
    fm_alarm *alarm;
    double patience; /* the seconds of silence after which a rank counts as lost */
} fm_cluster_options;

typedef struct fm_cluster fm_cluster;

FM_CHECKED fm_status fm_cluster_create(fm_cluster **out, fm_cluster_options options,
                                       fm_error *error);

/*
 * Once nothing else uses it: waits until all ranks have come this far, with nothing under way, and
 * destroys the cluster. If it fails, a rank was lost, and the fabric must not be used again.
 */
FM_CHECKED fm_status fm_cluster_close(fm_cluster *cluster, fm_error *error);

const fm_fabric *fm_cluster_fabric(const fm_cluster *cluster);

/* Shares `packet`, and does not wait. Packets from one rank to another, or itself, keep order. */
FM_CHECKED fm_status fm_cluster_send(fm_cluster *cluster, size_t to, fm_packet *packet,
                                     fm_error *error);

/* The same, to all ranks from `first` on. */
FM_CHECKED fm_status fm_cluster_spread(fm_cluster *cluster, size_t first, fm_packet *packet,
                                       fm_error *error);

typedef enum fm_recipient {
    FM_FOR_DEPUTY,
    FM_FOR_CHIEF,
} fm_recipient;

/*
 * Waits for at most a twentieth of a second, and `packet` is NULL if none came. This and the next
 * two yield the first failure of any rank on rank 0, and otherwise FM_STOPPED after the end.
 */
FM_CHECKED fm_status fm_cluster_receive(fm_packet **packet, fm_cluster *cluster,
                                        fm_recipient recipient, fm_error *error);

/* Waits until one comes. */
FM_CHECKED fm_status fm_cluster_await(fm_packet **packet, fm_cluster *cluster,
                                      fm_recipient recipient, fm_error *error);

/* Sends `call`, and waits for the answer. */
FM_CHECKED fm_status fm_cluster_call(fm_packet **answer, fm_cluster *cluster, size_t to,
                                     fm_packet *call, fm_error *error);
FM_CHECKED fm_status fm_cluster_answer(fm_cluster *cluster, const fm_packet *call,
                                       fm_packet *answer, fm_error *error);

/* Does nothing for FM_OK, or after the first failure or the end. */
void fm_cluster_fail(fm_cluster *cluster, fm_status status, const fm_error *cause);

/* For rank 0: there will be no more work. */
void fm_cluster_end(fm_cluster *cluster);

#endif
