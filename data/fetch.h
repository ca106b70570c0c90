/*
 * Finding a public data set or the file at a URL on this machine, and fetching it if it is not.
 *
 * Nothing is fetched without a `fetcher`, or if FEDMEME_OFFLINE is set to anything but 0. What is
 * missing is then refused. Any number of processes may ask for the same thing at once.
 */
#ifndef FM_DATA_FETCH_H
#define FM_DATA_FETCH_H

#include "base/bytes.h"
#include "data/catalog.h"
#include "data/fetcher.h"

/* Whether it starts with a scheme and "://". Only http and https are fetched. */
bool fm_is_url(const char *text);

/* Whether a URL has NAME:PASSWORD@ before its host. */
bool fm_url_has_login(const char *url);

/*
 * Replaces `folder` with the one that has the collection's files. That is `into` if it is not NULL,
 * and else the first of $FEDMEME_DATA/NAME, /usr/share/datasets/NAME, and NAME in the cache.
 * FEDMEME_MIRROR may list URLs, apart by spaces, that replace its sites and have NAME/FILE.
 */
FM_CHECKED fm_status fm_fetch_collection(fm_buffer *folder, const fm_collection *collection,
                                         const char *into, const fm_fetcher *fetcher,
                                         fm_error *error);

/*
 * Replaces `path` with that of the file: `into` if it is not NULL, and else one in the cache. The
 * checksum, which is optional, is `sha256` or stands at the end of the URL as "#sha256=HEX".
 */
FM_CHECKED fm_status fm_fetch_url(fm_buffer *path, const char *url, const char *sha256,
                                  const char *into, const fm_fetcher *fetcher, fm_error *error);

#endif
