/* A peer from the inside. */
#ifndef FM_PEER_INTERNAL_H
#define FM_PEER_INTERNAL_H

#include "node/folder.h"
#include "node/holding.h"
#include "peer/circle.h"
#include "peer/daemon.h"
#include "protocol/http.h"

struct fm_peer {
    fm_peer_options options;
    fm_buffer addresses;
    fm_folder folder;
    fm_buffer database; /* its path, as is the next */
    fm_buffer letters;
    fm_http *http;

    fm_run run; /* whose data is only the test set, as an aggregator's */
    fm_holding holding;
    json_t *agreement; /* see aggregator/agreement.h */
    json_t *rows;      /* what it says of its own, while that is open */

    atomic_bool stop;
    fm_circle circle;
};

/* Fits the data and the experiment to the agreement, once that is settled. */
FM_CHECKED fm_status fm_peer_set_up(fm_peer *peer, fm_error *error);

#endif
