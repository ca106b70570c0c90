/* Packets that wait for a thread, first in and first out. Its user locks for it. */
#ifndef FM_SIM_RANKS_TRAY_H
#define FM_SIM_RANKS_TRAY_H

#include "sim/ranks/packet.h"

#include <pthread.h>
#include <sys/queue.h>

/* Must not be moved. */
typedef struct fm_tray {
    TAILQ_HEAD(fm_tray_items, fm_tray_item) items;
    pthread_cond_t stirred;
} fm_tray;

void fm_tray_open(fm_tray *tray);
void fm_tray_cleanup(fm_tray *tray);

/* Shares `packet`, and stirs. `label` tells the taker whom it is for, or what it answers. */
FM_CHECKED fm_status fm_tray_put(fm_tray *tray, fm_packet *packet, size_t label, fm_error *error);

/* The oldest packet, with its label; or the oldest with that label. NULL if there is none. */
fm_packet *fm_tray_take(size_t *label, fm_tray *tray);
fm_packet *fm_tray_pick(fm_tray *tray, size_t label);

bool fm_tray_is_empty(const fm_tray *tray);

/* Lets go of `mutex` until someone stirs, and for `seconds` at most. */
void fm_tray_wait(fm_tray *tray, pthread_mutex_t *mutex, double seconds);
void fm_tray_stir(fm_tray *tray);

#endif
