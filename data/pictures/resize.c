/*
 * From a picture to a row. The arithmetic is that of Pillow's convert("L") and resize(BILINEAR),
 * which torchvision uses, so a model sees the same pixels there. The filter is a triangle that
 * widens as a picture shrinks: every pixel counts, and fine patterns do not alias.
 */
#include "data/picture.h"

#include <math.h>

/* Weights are fixed-point numbers with this many bits of fraction. */
enum {
    FRACTION = 22
};

/* The old pixels along one axis that make a new one. */
typedef struct window {
    size_t first;
    size_t count;
} window;

static double triangle(size_t place, double centre, double reach)
{
    return fmax(0, 1 - fabs(((double)place + 0.5 - centre) / reach));
}

static window weigh(uint32_t *weights, size_t place, size_t old_size, size_t new_size)
{
    const double scale = (double)old_size / (double)new_size;
    const double reach = fmax(scale, 1);
    const double centre = ((double)place + 0.5) * scale;
    const size_t first = (size_t)fmax(centre - reach + 0.5, 0);
    const size_t end = fm_min((size_t)(centre + reach + 0.5), old_size);

    double total = 0;
    for (size_t i = first; i < end; i++)
        total += triangle(i, centre, reach);
    for (size_t i = first; i < end; i++)
        weights[i - first] = (uint32_t)lround(triangle(i, centre, reach) / total * (1 << FRACTION));
    return (window){first, end - first};
}

/* The pixels as [outer][size][inner], for a resize along the middle axis. */
typedef struct axis {
    size_t outer;
    size_t old_size;
    size_t new_size;
    size_t inner;
} axis;

static uint8_t blend(const uint8_t *samples, size_t step, const uint32_t *weights, size_t count)
{
    uint32_t sum = 1 << (FRACTION - 1);
    for (size_t i = 0; i < count; i++)
        sum += samples[i * step] * weights[i];
    return (uint8_t)fm_min(sum >> FRACTION, UINT8_MAX);
}

static fm_status resize_along(fm_picture *picture, axis a, fm_shape shape, fm_error *error)
{
    if (a.old_size == a.new_size)
        return FM_OK;

    FM_OWNED_MEMORY uint32_t *weights = NULL;
    FM_TRY(FM_NEW(weights, a.old_size, error));
    FM_TRY(fm_buffer_resize(&picture->spare, fm_shape_size(shape), error));

    const uint8_t *from = picture->pixels.data;
    uint8_t *to = picture->spare.data;
    for (size_t place = 0; place < a.new_size; place++) {
        const window w = weigh(weights, place, a.old_size, a.new_size);
        for (size_t o = 0; o < a.outer; o++)
            for (size_t i = 0; i < a.inner; i++)
                to[(o * a.new_size + place) * a.inner + i] = blend(
                    from + (o * a.old_size + w.first) * a.inner + i, a.inner, weights, w.count);
    }
    fm_picture_swap(picture, shape);
    return FM_OK;
}

static fm_status resize(fm_picture *picture, size_t height, size_t width, fm_error *error)
{
    const fm_shape old = picture->shape;
    if (old.height * width > FM_MOST_PICTURE_PIXELS)
        return FM_REFUSE(error, "at %s pixels it is too tall to be resized; crop or remove it",
                         fm_text_count(old.height).text);

    FM_TRY(resize_along(picture, (axis){old.height, old.width, width, old.channels},
                        fm_shape_image(old.channels, old.height, width), error));
    return resize_along(picture, (axis){1, old.height, height, width * old.channels},
                        fm_shape_image(old.channels, height, width), error);
}

/* In place, by the luma of ITU-R BT.601: 0.299 red, 0.587 green and 0.114 blue. */
static void make_grey(fm_picture *picture)
{
    uint8_t *pixels = picture->pixels.data;
    for (size_t i = 0; i < picture->shape.height * picture->shape.width; i++) {
        const uint8_t *rgb = pixels + 3 * i;
        pixels[i] = (uint8_t)((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16);
    }
    picture->shape.channels = 1;
}

fm_status fm_picture_to_row(uint8_t *row, fm_picture *picture, fm_shape shape, fm_error *error)
{
    if (picture->shape.channels > shape.channels)
        make_grey(picture);
    FM_TRY(resize(picture, shape.height, shape.width, error));

    /* A grey picture gives its one channel to all three. */
    const size_t own = picture->shape.channels;
    const uint8_t *pixels = picture->pixels.data;
    for (size_t c = 0; c < shape.channels; c++)
        for (size_t i = 0; i < shape.height * shape.width; i++)
            *row++ = pixels[i * own + (own == 1 ? 0 : c)];
    return FM_OK;
}
