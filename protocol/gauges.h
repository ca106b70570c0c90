/* A daemon's figures in Prometheus's text format, and the two pages that show them. */
#ifndef FM_PROTOCOL_GAUGES_H
#define FM_PROTOCOL_GAUGES_H

#include "protocol/http.h"

typedef struct fm_gauge {
    const char *name;   /* without "fedmeme_"; one that ends in "_total" is a counter */
    const char *help;   /* NULL for a further value of the gauge before */
    double value;       /* NaN leaves it out */
    const char *labels; /* such as state="idle"; may be NULL */
} fm_gauge;

/* Publishes /metrics, and /healthz as well. `http` may be NULL. */
FM_CHECKED fm_status fm_gauges_publish(fm_http *http, const fm_gauge *gauges, size_t count,
                                       fm_error *error);

#endif
