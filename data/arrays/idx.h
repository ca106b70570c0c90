/*
 * IDX files, the format of MNIST, gzipped or not:
 *
 *     0, 0, type, rank     one byte each
 *     sizes[rank]          32 bits each
 *     values               last index fastest
 *
 * All numbers are big-endian. The first index counts rows.
 */
#ifndef FM_DATA_ARRAYS_IDX_H
#define FM_DATA_ARRAYS_IDX_H

#include "base/bytes.h"
#include "data/dataset.h"

/* Starts as {0}. */
typedef struct fm_idx {
    size_t rows;    /* in the file, however many were kept */
    fm_shape shape; /* of one row */
    fm_encoding encoding;
    fm_buffer values; /* unsigned bytes as they are; every other type as floats */
} fm_idx;

/* Keeps the first `limit` rows, but reads to the end: only there does gzip reveal damage. */
FM_CHECKED fm_status fm_idx_read(fm_idx *idx, const char *path, size_t limit, fm_error *error);
void fm_idx_cleanup(fm_idx *idx);

#endif
