/* One file from any of its URLs: tried again and again, resumed, and checked. */
#ifndef FM_DATA_DOWNLOADS_DOWNLOAD_H
#define FM_DATA_DOWNLOADS_DOWNLOAD_H

#include "data/fetcher.h"

#include <stdbool.h>

enum {
    FM_MOST_MIRRORS = 8
};

typedef struct fm_download {
    const char *urls[FM_MOST_MIRRORS]; /* the rest are NULL */
    const char *sha256;                /* in hexadecimal; NULL if it is not known */
    const char *path;
    size_t most_bytes;
} fm_download;

/* Whether the file is there, and has the checksum if one is known. */
bool fm_download_is_done(const fm_download *download);

/*
 * Gives the file its name only when it is whole and right. Until then it is PATH.partial, from
 * which a later call goes on. The caller keeps other processes away from both.
 */
FM_CHECKED fm_status fm_download_run(const fm_download *download, const fm_fetcher *fetcher,
                                     fm_error *error);

#endif
