/* A few pages over HTTP, for health checks, Prometheus and browsers. Thread-safe. */
#ifndef FM_PROTOCOL_HTTP_H
#define FM_PROTOCOL_HTTP_H

#include "base/bytes.h"

typedef struct fm_http fm_http;

/* `address` is "PORT", for loopback, or "HOST:PORT". Port 0 is any. */
FM_CHECKED fm_status fm_http_create(fm_http **out, const char *address, fm_error *error);

/*
 * The same, for pages that a browser shows. On loopback it answers only to loopback's own names, so
 * that a foreign site cannot read it by pointing its name here. It also takes an old nng.
 */
FM_CHECKED fm_status fm_http_create_for_browsers(fm_http **out, const char *address,
                                                 fm_error *error);

void fm_http_destroy(fm_http *http);
FM_DEFINE_CLEANUP(fm_http, fm_http_destroy)

/* With the port that was bound: "http://127.0.0.1:9100". */
const char *fm_http_url(const fm_http *http);

/* From now on, `path` is answered with a copy of `text`, as plain text. */
FM_CHECKED fm_status fm_http_publish(fm_http *http, const char *path, const char *text,
                                     fm_error *error);

/* The same with a content type that is borrowed for good. */
FM_CHECKED fm_status fm_http_publish_as(fm_http *http, const char *path, const char *type,
                                        const char *text, fm_error *error);

#endif
