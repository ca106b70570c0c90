/* Which file holds the labels of which, by their names. */
#ifndef FM_DATA_ARRAYS_SIBLINGS_H
#define FM_DATA_ARRAYS_SIBLINGS_H

#include "base/bytes.h"

/* Leaves `path` on the file that exists, with or without ".gz". False if neither does. */
bool fm_settle_suffix(fm_buffer *path);

/* Named with "labels" for "images", and "idx1" for "idx3". Refuses if there is no such file. */
FM_CHECKED fm_status fm_find_idx_labels(fm_buffer *labels, const char *images, fm_error *error);

/* As y_train.npy for X_train.npy, or NAME_labels.npy for NAME.npy. Left empty if there is none. */
FM_CHECKED fm_status fm_find_npy_labels(fm_buffer *labels, const char *values, fm_error *error);

/* Whether `path` is what fm_find_npy_labels finds for a file beside it. */
bool fm_is_npy_labels(const char *path);

#endif
