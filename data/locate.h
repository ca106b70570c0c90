/* From `data.source` to the files that it means. */
#ifndef FM_DATA_LOCATE_H
#define FM_DATA_LOCATE_H

#include "base/bytes.h"

typedef struct fm_file_pair {
    const char *values; /* NULL where there is no such part */
    const char *labels; /* NULL unless they are in a file of their own */
} fm_file_pair;

/* Starts as {0}, or with its first two fields. */
typedef struct fm_location {
    bool unlabelled; /* look for no labels */
    bool may_fetch;  /* a data set or a URL that is not on this machine; else that is refused */
    fm_file_pair train;
    fm_file_pair test;
    fm_arena arena;
} fm_location;

/* Whether `name` is the name of a data set. */
bool fm_locate_knows(const char *name);

/* `source` is a data set's name or a URL (fetch.h), a folder (layout.h), or a file (format.h). */
FM_CHECKED fm_status fm_locate_source(fm_location *location, const char *source, fm_error *error);

/* For `data.source` and `data.test`, which its messages name. Either may be NULL. */
FM_CHECKED fm_status fm_locate(fm_location *location, const char *source, const char *test,
                               fm_error *error);
void fm_location_cleanup(fm_location *location);

/* Whether `path` leads to one of its files. */
bool fm_location_holds(const fm_location *location, const char *path);

#endif
