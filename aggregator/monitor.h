/* What the aggregator daemon shows at /metrics. */
#ifndef FM_AGGREGATOR_MONITOR_H
#define FM_AGGREGATOR_MONITOR_H

#include "aggregator/server.h"
#include "protocol/http.h"

/* Starts as {0}, or with its first two fields. The sums are since the process began. */
typedef struct fm_monitor {
    fm_http *http;
    size_t finished;

    double round_seconds;
    fm_score test;
    size_t counted;
    size_t rejected;
    size_t bytes_up;
    size_t bytes_down;
    size_t bytes_peer;
} fm_monitor;

void fm_monitor_note(fm_monitor *monitor, const fm_round_report *report);
FM_CHECKED fm_status fm_monitor_publish(const fm_monitor *monitor, const fm_server *server,
                                        fm_error *error);

#endif
