/* One picture in memory: decoded from PNG or JPEG, and brought to the shape of a row. */
#ifndef FM_DATA_PICTURE_H
#define FM_DATA_PICTURE_H

#include "base/bytes.h"
#include "base/shape.h"

enum {
    FM_MOST_PICTURE_PIXELS = 1 << 27
};

/* Starts as {0}, and can be used for one picture after another. */
typedef struct fm_picture {
    fm_shape shape;   /* 1 channel for grey, or 3 for red, green and blue */
    fm_buffer pixels; /* uint8_t [height][width][channels] */
    fm_buffer spare;  /* each change writes here, and then the two swap */
} fm_picture;

void fm_picture_cleanup(fm_picture *picture);

/* Whether a file is PNG or JPEG, by its suffix in any case or else by its first bytes. */
bool fm_picture_is_at(const char *path);

/* As a viewer shows it: upright, and with what is transparent on white. */
FM_CHECKED fm_status fm_picture_read(fm_picture *picture, const char *path, fm_error *error);

/* Reads only the header. */
FM_CHECKED fm_status fm_picture_count_channels(size_t *channels, const char *path, fm_error *error);

/* Converts and resizes the picture to `shape`, and writes it as [channels][height][width]. */
FM_CHECKED fm_status fm_picture_to_row(uint8_t *row, fm_picture *picture, fm_shape shape,
                                       fm_error *error);

static inline void fm_picture_swap(fm_picture *picture, fm_shape shape)
{
    *picture = (fm_picture){shape, picture->spare, picture->pixels};
}

#endif
