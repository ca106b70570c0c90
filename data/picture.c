/* From a file to an upright picture. */
#include "data/picture.h"

#include "base/bits.h"
#include "base/file.h"
#include "data/pictures/decoding.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

FM_DEFINE_CLEANUP(FILE, fclose)

typedef fm_status decoder(fm_decoding *decoding);

void fm_picture_cleanup(fm_picture *picture)
{
    fm_buffer_cleanup(&picture->pixels);
    fm_buffer_cleanup(&picture->spare);
}

/* Opening a pipe would wait for its writer. */
static fm_status open_regular(FILE **file, const char *path, fm_error *error)
{
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return FM_REFUSE(error, "not a regular file");

    *file = fopen(path, "rbe");
    return *file ? FM_OK : FM_REFUSE(error, "cannot open it: %s", strerror(errno));
}

/* By the first bytes, since a PNG file named .jpg is common. NULL if it is neither. */
static decoder *decoder_of(FILE *file)
{
    char start[4];
    if (fread(start, sizeof start, 1, file) != 1 || fseek(file, 0, SEEK_SET) != 0)
        return NULL;
    return memcmp(start, "\x89PNG", 4) == 0        ? fm_png_decode
           : memcmp(start, "\xff\xd8\xff", 3) == 0 ? fm_jpeg_decode
                                                   : NULL;
}

bool fm_picture_is_at(const char *path)
{
    static const char *const suffixes[] = {".png", ".jpg", ".jpeg", NULL};
    if (fm_file_has_suffix(path, suffixes))
        return true;

    FM_OWNED(FILE) *file = NULL;
    fm_error unused;
    return open_regular(&file, path, &unused) == FM_OK && decoder_of(file);
}

void fm_decoding_explain(fm_decoding *decoding, const char *fault)
{
    fm_error_set(decoding->error, "the picture %s; get it again or remove it", fault);
}

fm_status fm_decoding_begin(fm_decoding *decoding, fm_shape shape, size_t least_bytes)
{
    if (fm_multiply(shape.height, shape.width) > FM_MOST_PICTURE_PIXELS)
        return FM_REFUSE(decoding->error,
                         "it claims to be %zu pixels wide and %zu high, and the limit is %s in "
                         "all; shrink or remove it",
                         shape.width, shape.height, fm_text_count(FM_MOST_PICTURE_PIXELS).text);

    struct stat found;
    if (fstat(fileno(decoding->file), &found) == 0 && (size_t)found.st_size < least_bytes)
        return FM_REFUSE(decoding->error,
                         "it claims to be %zu pixels wide and %zu high, more than the file can "
                         "hold; get it again or remove it",
                         shape.width, shape.height);

    decoding->picture->shape = shape;
    return FM_OK;
}

/* 0 past the end. */
static size_t exif_number(fm_bytes exif, size_t at, size_t width)
{
    const uint8_t *bytes = exif.data;
    return at + width <= exif.size ? fm_bits_read(bytes + at, width, bytes[0] == 'M') : 0;
}

/*
 * "II" or "MM" for the byte order, 42, and the offset of a directory. That has a count and then
 * entries of 12 bytes: a tag (2), a type (2), a count (4), and the value.
 */
unsigned fm_exif_orientation(fm_bytes exif)
{
    enum {
        ORIENTATION_TAG = 0x112,
        TYPE_LONG = 4,
    };
    const size_t directory = exif_number(exif, 4, 4);
    for (size_t i = 0; i < exif_number(exif, directory, 2); i++) {
        const size_t entry = directory + 2 + 12 * i;
        const size_t width = exif_number(exif, entry + 2, 2) == TYPE_LONG ? 4 : 2;
        if (exif_number(exif, entry, 2) == ORIENTATION_TAG)
            return (unsigned)exif_number(exif, entry + 8, width);
    }
    return 0;
}

static fm_status turn_upright(fm_picture *picture, unsigned orientation, fm_error *error)
{
    /* How to get from a place in the upright picture to the stored one, in this order. */
    static const struct turn {
        bool transposes, from_right, from_bottom;
    } turns[] = {[2] = {0, 1, 0}, {0, 1, 1}, {0, 0, 1}, {1, 0, 0}, {1, 0, 1}, {1, 1, 1}, {1, 1, 0}};
    if (orientation < 2 || orientation >= FM_COUNT(turns))
        return FM_OK;

    const struct turn turn = turns[orientation];
    const fm_shape old = picture->shape;
    const fm_shape upright =
        turn.transposes ? fm_shape_image(old.channels, old.width, old.height) : old;
    FM_TRY(fm_buffer_resize(&picture->spare, fm_shape_size(upright), error));

    const uint8_t *from = picture->pixels.data;
    uint8_t *to = picture->spare.data;
    for (size_t y = 0; y < upright.height; y++) {
        for (size_t x = 0; x < upright.width; x++) {
            const size_t across = turn.transposes ? y : x;
            const size_t down = turn.transposes ? x : y;
            const size_t column = turn.from_right ? old.width - 1 - across : across;
            const size_t line = turn.from_bottom ? old.height - 1 - down : down;
            for (size_t c = 0; c < old.channels; c++)
                *to++ = from[(line * old.width + column) * old.channels + c];
        }
    }
    fm_picture_swap(picture, upright);
    return FM_OK;
}

static fm_status decode(fm_picture *picture, const char *path, bool header_only, fm_error *error)
{
    FM_OWNED(FILE) *file = NULL;
    FM_TRY(open_regular(&file, path, error));

    decoder *run = decoder_of(file);
    if (!run)
        return FM_REFUSE(error, "it is neither PNG nor JPEG; convert or remove it");

    fm_decoding decoding = {file, picture, header_only, .error = error};
    FM_TRY(run(&decoding));
    return header_only ? FM_OK : turn_upright(picture, decoding.orientation, error);
}

fm_status fm_picture_read(fm_picture *picture, const char *path, fm_error *error)
{
    FM_TRY_IN(decode(picture, path, false, error), error, "%s", path);
    return FM_OK;
}

fm_status fm_picture_count_channels(size_t *channels, const char *path, fm_error *error)
{
    FM_OWNED(fm_picture) picture = {0};
    FM_TRY_IN(decode(&picture, path, true, error), error, "%s", path);
    *channels = picture.shape.channels;
    return FM_OK;
}
