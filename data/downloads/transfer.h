/* One try at one URL, by libcurl, which takes its proxies from the environment. */
#ifndef FM_DATA_DOWNLOADS_TRANSFER_H
#define FM_DATA_DOWNLOADS_TRANSFER_H

#include "base/text.h"
#include "data/fetcher.h"

/* Whose fault a failed try was, and so what may help. */
typedef enum fm_fault {
    FM_FAULT_HERE,    /* such as a full disk: nothing */
    FM_FAULT_PASSING, /* another try */
    FM_FAULT_LASTING, /* another URL */
} fm_fault;

typedef struct fm_transfer {
    const char *url;
    const char *path; /* is added to, or replaced if the server sends the file from its start */
    size_t most_bytes;
    bool checked; /* a checksum will show whether old and new bytes belong together */
    const fm_fetcher *fetcher;

    /* Else the server must vouch for that. This file keeps its name for the version at `path`. */
    const char *version_path;

    bool resumed;   /* set if bytes from before were kept */
    fm_fault fault; /* set on failure */
} fm_transfer;

FM_CHECKED fm_status fm_transfer_run(fm_transfer *transfer, fm_error *error);

#endif
