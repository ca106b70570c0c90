/* What the decoders of PNG and JPEG share with picture.c. */
#ifndef FM_DATA_PICTURES_DECODING_H
#define FM_DATA_PICTURES_DECODING_H

#include "data/picture.h"

#include <stdio.h>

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

#endif
