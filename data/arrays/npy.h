/*
 * One NumPy array, as numpy.lib.format lays it out:
 *
 *     "\x93NUMPY", major, minor
 *     length     of the header: u16 in version 1, and u32 in versions 2 and 3
 *     header     Python: {'descr': '<f4', 'fortran_order': False, 'shape': (100, 784), }
 *     items      the last index fastest, or in Fortran order the first
 */
#ifndef FM_DATA_ARRAYS_NPY_H
#define FM_DATA_ARRAYS_NPY_H

#include "data/classes.h"
#include "data/dataset.h"

enum {
    FM_NPY_WIDEST_ITEM = 1 << 14
};

/* The letters are NumPy's. */
typedef enum fm_npy_kind {
    FM_NPY_BOOL = 'b',
    FM_NPY_SIGNED = 'i',
    FM_NPY_UNSIGNED = 'u',
    FM_NPY_FLOAT = 'f',
    FM_NPY_BYTES = 'S',   /* padded with zeros */
    FM_NPY_UNICODE = 'U', /* UTF-32, padded with zeros */
} fm_npy_kind;

/* What a header says. */
typedef struct fm_npy {
    fm_npy_kind kind;
    size_t width; /* of an item, in bytes */
    bool big_endian;
    bool fortran_order;
    size_t rank; /* 1 to 4 */
    size_t sizes[4];
} fm_npy;

/* Where an array's bytes come from. `read` gives exactly `size` more of them, or fails. */
typedef struct fm_npy_source {
    fm_status (*read)(void *into, void *context, size_t size, fm_error *error);
    void *context;
    size_t size; /* in all, with the header */
} fm_npy_source;

/* Refuses a header whose items are not just the rest of the source. */
FM_CHECKED fm_status fm_npy_read_header(fm_npy *npy, fm_npy_source source, fm_error *error);

/* Appends the header of a little-endian array in C order. */
void fm_npy_put_header(fm_buffer *out, const fm_npy *npy);

/* The items in all; SIZE_MAX if that overflows. */
size_t fm_npy_count(const fm_npy *npy);

/* Gives `dataset` the shape of the first `limit` rows, labels of 0, and no values yet. */
FM_CHECKED fm_status fm_npy_describe(fm_dataset *dataset, const fm_npy *npy, size_t limit,
                                     fm_error *error);

/* Each follows the header, reads to the end, and fills one array of a described `dataset`. */
FM_CHECKED fm_status fm_npy_read_values(fm_dataset *dataset, const fm_npy *npy,
                                        fm_npy_source source, fm_error *error);
FM_CHECKED fm_status fm_npy_read_labels(fm_dataset *dataset, fm_classes *classes, const fm_npy *npy,
                                        fm_npy_source source, fm_error *error);

/* Of an array with one item a row: a text, or if that is NULL, a number. */
typedef struct fm_npy_item {
    size_t row;
    const char *text;
    long double number;
} fm_npy_item;

FM_CHECKED fm_status fm_npy_visit(const fm_npy *npy, fm_npy_source source,
                                  fm_status (*visit)(void *, fm_npy_item, fm_error *),
                                  void *context, fm_error *error);

#endif
