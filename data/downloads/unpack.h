/* Taking known files out of a tar.gz or zip archive, by libarchive. */
#ifndef FM_DATA_DOWNLOADS_UNPACK_H
#define FM_DATA_DOWNLOADS_UNPACK_H

#include "base/error.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct fm_unpacking {
    const char *archive;
    const char *folder;
    const char *const *members; /* at most 64 names without folders, and then NULL */
    size_t most_bytes;          /* of all members together, wanted or not */
    const atomic_int *stop;     /* may be NULL */
} fm_unpacking;

/*
 * Writes each wanted member into the folder, wherever it lies in the archive. No path, link or
 * permission is taken from the archive, and no file gets its name until all of them are whole.
 */
FM_CHECKED fm_status fm_unpack(fm_unpacking request, fm_error *error);

#endif
