/* From `data.source` to the files that it means. */
#ifndef FM_DATA_LOCATE_H
#define FM_DATA_LOCATE_H

#include "base/bytes.h"

typedef struct fm_file_pair {
    const char *images; /* NULL where there is no such part */
    const char *labels;
} fm_file_pair;

/* Starts as {0}. */
typedef struct fm_location {
    fm_file_pair train;
    fm_file_pair test;
    fm_arena arena;
} fm_location;

/* Whether `name` is the name of a data set. */
bool fm_locate_knows(const char *name);

/*
 * `source` is a data set's name, a folder or a file of images; `test` is a file of images or NULL.
 * A data set is looked for in $FEDMEME_DATA/NAME if that variable is set, and else where Debian
 * puts it. Labels lie beside their images, named with "labels" for "images" and "idx1" for "idx3".
 */
FM_CHECKED fm_status fm_locate(fm_location *location, const char *source, const char *test,
                               fm_error *error);
void fm_location_cleanup(fm_location *location);

#endif
