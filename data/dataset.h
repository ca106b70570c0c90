/* Labelled rows in memory. Read-only once loaded, so any number of threads can share them. */
#ifndef FM_DATA_DATASET_H
#define FM_DATA_DATASET_H

#include "base/shape.h"
#include "data/columns.h"

typedef enum fm_encoding {
    FM_PIXELS, /* uint8_t; 255 stands for 1 */
    FM_FLOATS,
} fm_encoding;

static inline const char *fm_encoding_name(fm_encoding encoding)
{
    return encoding == FM_PIXELS ? "8-bit pixels (uint8)" : "plain numbers (such as float32)";
}

/* In one row. No network takes more. */
enum {
    FM_MOST_ROW_VALUES = 1 << 29
};

typedef struct fm_dataset {
    size_t rows;
    fm_shape shape; /* of one row */
    fm_encoding encoding;
    void *values;      /* [rows][channels][height][width] */
    uint32_t *labels;  /* [rows]: class numbers, from 0; without classes, the bits of a float */
    float *weights;    /* [rows], finite and not negative; NULL if all are 1 */
    uint32_t *queries; /* [rows], in ranking: the same number for each row of a query; else NULL */
    uint32_t *groups;  /* [rows], where the partition goes by a column or by file; else NULL */
    const fm_columns *columns; /* of a table, which all flat rows of floats are; else NULL */
} fm_dataset;

/* Some rows of a data set: those in `indices`, or without it, the first `count`. */
typedef struct fm_rows {
    const fm_dataset *dataset;
    const uint32_t *indices;
    size_t count;
} fm_rows;

static inline size_t fm_rows_at(fm_rows rows, size_t place)
{
    return rows.indices ? rows.indices[place] : place;
}

/* Without queries, each row is one of its own. */
static inline bool fm_dataset_starts_query(const fm_dataset *dataset, size_t row)
{
    return !dataset->queries || row == 0 || dataset->queries[row] != dataset->queries[row - 1];
}

static inline size_t fm_dataset_count_queries(const fm_dataset *dataset)
{
    size_t count = 0;
    for (size_t row = 0; row < dataset->rows; row++)
        count += fm_dataset_starts_query(dataset, row);
    return count;
}

static inline size_t fm_dataset_row_bytes(const fm_dataset *dataset)
{
    return fm_shape_size(dataset->shape) * (dataset->encoding == FM_PIXELS ? 1 : sizeof(float));
}

/*
 * A node's rows lie all over the data set, which is far larger than any cache. GCC drops a call to
 * a function that only prefetches, unless it is inlined first.
 */
static inline __attribute__((always_inline)) void fm_rows_prefetch(fm_rows rows, size_t place)
{
    const size_t bytes = fm_dataset_row_bytes(rows.dataset);
    const char *row = (const char *)rows.dataset->values + fm_rows_at(rows, place) * bytes;
    for (size_t at = 0; at <= fm_min(bytes, 1024); at += FM_ALIGNMENT)
        __builtin_prefetch(row + at);
}

#endif
