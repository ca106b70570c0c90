/* LightGBM's FILE.weight and FILE.query, which lie beside a file of rows with one number a line. */
#ifndef FM_DATA_SIDE_FILE_H
#define FM_DATA_SIDE_FILE_H

#include "base/bytes.h"

#define FM_WEIGHT_SUFFIX ".weight"
#define FM_QUERY_SUFFIX ".query"

bool fm_is_side_file(const char *path);

/* Starts as {0}. */
typedef struct fm_side_file {
    fm_buffer path;    /* empty if there is no such file */
    fm_buffer numbers; /* of double */
    size_t count;
} fm_side_file;

/* Refuses a number that `check` does, by its line. Blank lines are passed over. */
FM_CHECKED fm_status fm_side_file_read(fm_side_file *side, const char *rows_path,
                                       const char *suffix, fm_status (*check)(double, fm_error *),
                                       fm_error *error);
void fm_side_file_cleanup(fm_side_file *side);

#endif
