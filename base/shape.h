/* The shape of one row of data, or of what a layer makes of it. */
#ifndef FM_BASE_SHAPE_H
#define FM_BASE_SHAPE_H

#include "base/memory.h"
#include "base/text.h"

/* A flat row of n features has n channels of one pixel. */
typedef struct fm_shape {
    bool flat;
    size_t channels;
    size_t height;
    size_t width;
} fm_shape;

static inline fm_shape fm_shape_flat(size_t features)
{
    return (fm_shape){.flat = true, .channels = features, .height = 1, .width = 1};
}

static inline fm_shape fm_shape_image(size_t channels, size_t height, size_t width)
{
    return (fm_shape){.channels = channels, .height = height, .width = width};
}

/* SIZE_MAX if it overflows. */
static inline size_t fm_shape_size(fm_shape shape)
{
    return fm_multiply(shape.channels, fm_multiply(shape.height, shape.width));
}

static inline bool fm_shape_equal(fm_shape a, fm_shape b)
{
    return a.flat == b.flat && a.channels == b.channels && a.height == b.height &&
           a.width == b.width;
}

/* "784" or "1x28x28" */
static inline fm_phrase fm_shape_text(fm_shape shape)
{
    return shape.flat ? fm_phrase_of("%zu", shape.channels)
                      : fm_phrase_of("%zux%zux%zu", shape.channels, shape.height, shape.width);
}

/* The reverse of fm_shape_text. */
FM_CHECKED fm_status fm_shape_parse(fm_shape *shape, const char *text, fm_error *error);

#endif
