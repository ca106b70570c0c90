/*
 * Histograms: for each bin of some columns, the sum over a leaf's rows that are in it.
 *
 * Packed, a column is a bit for each bin, in 64-bit words, and then the sums of those that are set.
 */
#ifndef FM_MODELS_TREES_HISTOGRAM_H
#define FM_MODELS_TREES_HISTOGRAM_H

#include "base/random.h"
#include "models/trees/bins.h"
#include "models/trees/sums.h"

enum {
    FM_ROW_FLOPS = 3,  /* to add a row to a bin */
    FM_BIN_FLOPS = 16, /* to try a split after one */
};

/* A column, and where its bins lie in a histogram. */
typedef struct fm_strip {
    uint32_t column;
    uint32_t bins;
    size_t start;
} fm_strip;

/* In rising order of column. */
typedef struct fm_strips {
    const fm_strip *items;
    size_t count;
} fm_strips;

static inline fm_strips fm_strips_in(const fm_buffer *buffer)
{
    return (fm_strips){buffer->data, buffer->size / sizeof(fm_strip)};
}

static inline fm_strips fm_strips_from(fm_strips strips, size_t first, size_t end)
{
    return (fm_strips){first < end ? strips.items + first : NULL, end - first};
}

/* The bins from the first strip's start to the last one's end. */
static inline size_t fm_strips_span(fm_strips strips)
{
    if (strips.count == 0)
        return 0;
    const fm_strip *last = &strips.items[strips.count - 1];
    return last->start + last->bins - strips.items->start;
}

/* Lays a random `share` of the columns that have two bins or more end to end, in `strips`. */
FM_CHECKED fm_status fm_strips_draw(fm_buffer *strips, const fm_feature *features, size_t columns,
                                    double share, fm_random random, fm_error *error);

/* A leaf's rows, with the bins and slopes of all rows. */
typedef struct fm_leaf_rows {
    const fm_binned *binned;
    const fm_slope *slopes;
    fm_rounding rounding;
    const uint32_t *rows;
    size_t count;
} fm_leaf_rows;

fm_sum fm_leaf_rows_total(fm_leaf_rows leaf);

/* Of strips that lie end to end; `histogram` is where the first of them starts. */
void fm_histogram_build(fm_sum *histogram, fm_strips strips, fm_leaf_rows leaf);

/* Of all rows, each of which is in one bin of the first strip. */
fm_sum fm_histogram_total(const fm_sum *histogram, fm_strips strips);

void fm_histogram_subtract(fm_sum *whole, const fm_sum *part, size_t bins);

/* Appends the strips, of a histogram that starts as in fm_histogram_build. */
FM_CHECKED fm_status fm_histogram_pack(fm_buffer *packed, const fm_sum *histogram, fm_strips strips,
                                       fm_error *error);

/* Appends what building and then packing would, but never holds more than a block. */
FM_CHECKED fm_status fm_histogram_pack_leaf(fm_buffer *packed, fm_strips strips, fm_leaf_rows leaf,
                                            fm_error *error);

/* The most, for one strip; and what so many rows would come to if they were spread evenly. */
size_t fm_histogram_packed_bytes(size_t bins);
size_t fm_histogram_likely_bytes(fm_strips strips, double rows);

/* The first reads past the strips, and fails `reader` if they do not fit; the second adds them. */
void fm_histogram_check(fm_strips strips, fm_reader *reader);
void fm_histogram_add(fm_sum *histogram, fm_strips strips, fm_reader *reader);

#endif
