/* The public data sets that go by name, and where their files come from. */
#ifndef FM_DATA_CATALOG_H
#define FM_DATA_CATALOG_H

#include "base/text.h"

typedef struct fm_remote_file {
    const char *name;
    const char *sha256;
} fm_remote_file;

/* Files that are fetched together, into one folder. Each list ends with NULL or {0}. */
typedef struct fm_collection {
    const char *name;         /* of the folder */
    const char *const *sites; /* URLs that end with a slash, each of which has all the files */
    const fm_remote_file *files;
    size_t most_bytes; /* of a download, and of all that an archive unpacks to */

    /* If set, the one file is an archive, of which only the members with these names are kept. */
    const char *const *members;
    const char *inner_folder; /* where they lie when a user unpacks it */
} fm_collection;

typedef struct fm_known_set {
    const char *name;
    const fm_collection *collection;
    bool is_split; /* one of several in its collection, in IDX files that start with its name */
} fm_known_set;

/* NULL if there is none of that name. */
const fm_known_set *fm_catalog_find(const char *name);

/* By its own name, or that of a set in it. */
const fm_collection *fm_catalog_find_collection(const char *name);

/* Of all sets; NULL past the last. */
const fm_known_set *fm_catalog_at(size_t index);

/* Offers the name of every set. */
void fm_catalog_offer(fm_guess *guess);

#endif
