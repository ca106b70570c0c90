/* From rows of a data set to a network's input. Pixels stay 8-bit until they get here. */
#ifndef FM_ALGORITHMS_BATCH_H
#define FM_ALGORITHMS_BATCH_H

#include "algorithms/setup.h"

/* How rows become input: all that a batch needs of a setup, or of a model file. */
typedef struct fm_intake {
    fm_shape shape;
    fm_scale normalize;
    const fm_kernels *kernels;
} fm_intake;

/* Belongs to a thread, and starts as {0}. */
typedef struct fm_batch {
    float *input; /* [features][rows] */
    uint32_t *labels;
    size_t rows;

    fm_intake intake;
    size_t capacity;
    float *by_row; /* [rows][pitch], and one row to spare */
    fm_buffer memory;
} fm_batch;

size_t fm_batch_bytes(const fm_setup *setup, size_t capacity);

/* Makes room for up to `capacity` rows. Filling allocates nothing. */
FM_CHECKED fm_status fm_batch_open(fm_batch *batch, const fm_setup *setup, size_t capacity,
                                   fm_error *error);
FM_CHECKED fm_status fm_batch_open_for(fm_batch *batch, fm_intake intake, size_t capacity,
                                       fm_error *error);
void fm_batch_cleanup(fm_batch *batch);

/* Takes the rows from place `first` on, as many as there are and as fit. `augment` may be NULL. */
void fm_batch_fill(fm_batch *batch, fm_rows rows, size_t first, const fm_augmentation *augment,
                   fm_random random);

/* Mixup: gives each row `share` of the row that is as far from the other end. */
void fm_batch_mix(fm_batch *batch, float share);

#endif
