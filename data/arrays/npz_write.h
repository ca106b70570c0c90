/*
 * Rows as an .npz file, which NumPy loads and which we read back alike. It has the arrays x and y,
 * and where there are any, weight and query.
 */
#ifndef FM_DATA_ARRAYS_NPZ_WRITE_H
#define FM_DATA_ARRAYS_NPZ_WRITE_H

#include "data/data.h"

/* Each class as an item of the array y: int64 if all are whole numbers, and else a NumPy string. */
typedef struct fm_npz_labels {
    bool regression; /* then y is float32, and there are no items */
    bool texts;
    size_t width;
    fm_buffer items; /* [classes][width] */
} fm_npz_labels;

/* `labels` starts as {0}. */
FM_CHECKED fm_status fm_npz_labels_encode(fm_npz_labels *labels, const fm_data *data,
                                          fm_error *error);
void fm_npz_labels_cleanup(fm_npz_labels *labels);

/* At least the size of a file with `rows` of `dataset`. */
size_t fm_npz_bytes(const fm_dataset *dataset, size_t rows, const fm_npz_labels *labels);

/* As fm_file_write. The same rows give the same bytes. */
FM_CHECKED fm_status fm_npz_write(const char *path, fm_rows rows, const fm_npz_labels *labels,
                                  fm_error *error);

#endif
