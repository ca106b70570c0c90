/* One picture in memory: decoded from PNG or JPEG, and brought to the shape of a row. */
#ifndef FM_DATA_PICTURE_H
#define FM_DATA_PICTURE_H

#include "base/bytes.h"
#include "data/dataset.h"
#include "data/settings.h"

#include <stdio.h>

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

/* Gives the images of any format the shape that `wanted` asks for. */
FM_CHECKED fm_status fm_pictures_conform(fm_dataset *dataset, fm_image_settings wanted,
                                         fm_error *error);
FM_CHECKED fm_status fm_image_settings_check(fm_image_settings wanted, fm_error *error);

/* Allocates the values of `dataset`, unless they are more than the machine's memory. */
FM_CHECKED fm_status fm_pictures_allocate(fm_dataset *dataset, fm_error *error);

/* For the decoders. */
typedef struct fm_decoding {
    FILE *file;
    fm_picture *picture;
    bool header_only;     /* only the picture's shape is wanted */
    unsigned orientation; /* from 1 to 8, as in Exif; anything else leaves the picture as it is */
    fm_error *error;
} fm_decoding;

FM_CHECKED fm_status fm_png_decode(fm_decoding *decoding);
FM_CHECKED fm_status fm_jpeg_decode(fm_decoding *decoding);

/* Takes the shape from a header, unless it is too large or the file lacks the `least_bytes`. */
FM_CHECKED fm_status fm_decoding_begin(fm_decoding *decoding, fm_shape shape, size_t least_bytes);

/* Fills the error. `fault` is such as "is cut off". */
void fm_decoding_explain(fm_decoding *decoding, const char *fault);

/* From Exif data that starts with its TIFF header; 0 if it gives none. */
unsigned fm_exif_orientation(fm_bytes exif);

static inline void fm_picture_swap(fm_picture *picture, fm_shape shape)
{
    *picture = (fm_picture){shape, picture->spare, picture->pixels};
}

#endif
