/* Data as pictures: a folder with a folder for each class, or with no labels, any folder or one. */
#include "base/file.h"
#include "data/format.h"
#include "data/picture.h"
#include "data/pictures/album.h"
#include "data/pictures/images.h"

#include <string.h>

/* Colour if any picture is, also past the limit, which must not change the shape of a model. */
static fm_status choose_channels(size_t *channels, const fm_album *album, const fm_excerpt *excerpt,
                                 fm_error *error)
{
    *channels = excerpt->settings->images.channels;
    if (*channels == 0 && (excerpt->channels == 1 || excerpt->channels == 3))
        *channels = excerpt->channels;
    if (*channels > 0)
        return FM_OK;

    *channels = 1;
    for (size_t i = 0; i < album->count && *channels == 1; i++)
        FM_TRY(fm_picture_count_channels(channels, fm_album_at(album, i)->path, error));
    return FM_OK;
}

static fm_status check_size(fm_shape own, fm_shape wanted, const char *first, fm_error *error)
{
    if (own.height == wanted.height && own.width == wanted.width)
        return FM_OK;
    return FM_REFUSE(error,
                     "it is %zu pixels wide and %zu high, but %s is %zu by %zu; to resize them "
                     "all, set data.images.height and data.images.width",
                     own.width, own.height, first, wanted.width, wanted.height);
}

static fm_status read_rows(fm_dataset *dataset, const fm_album *album, const fm_excerpt *excerpt,
                           fm_error *error)
{
    const bool resizes = excerpt->settings->images.height > 0;
    FM_OWNED(fm_picture) picture = {0};

    for (size_t row = 0; row < dataset->rows; row++) {
        const char *path = fm_album_at(album, row)->path;
        FM_TRY(fm_picture_read(&picture, path, error));
        if (row == 0 && !resizes)
            dataset->shape =
                fm_shape_image(dataset->shape.channels, picture.shape.height, picture.shape.width);
        if (row == 0)
            FM_TRY_IN(fm_images_allocate(dataset, error), error, "%s", excerpt->files.values);
        if (!resizes)
            FM_TRY_IN(check_size(picture.shape, dataset->shape, fm_album_at(album, 0)->path, error),
                      error, "%s", path);

        uint8_t *values = (uint8_t *)dataset->values + row * fm_shape_size(dataset->shape);
        FM_TRY_IN(fm_picture_to_row(values, &picture, dataset->shape, error), error, "%s", path);
        dataset->labels[row] = fm_album_at(album, row)->label;
    }
    return FM_OK;
}

static fm_status note_origins(fm_buffer *origins, const fm_album *album, size_t rows,
                              fm_error *error)
{
    for (size_t row = 0; row < rows; row++) {
        const char *path = fm_album_at(album, row)->path;
        fm_buffer_append(origins, path, strlen(path) + 1);
    }
    return fm_buffer_check(origins, error);
}

static fm_status read_pictures(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    FM_OWNED(fm_album) album = {0};
    size_t channels;
    FM_TRY(fm_album_open(&album, excerpt->files.values, excerpt->classes, error));
    if (excerpt->classes && !excerpt->classes->fixed_by && excerpt->settings->classes.count == 0)
        FM_TRY(fm_album_check_level(&album, excerpt->files.values, error));
    FM_TRY(choose_channels(&channels, &album, excerpt, error));

    const fm_image_settings wanted = excerpt->settings->images;
    dataset->rows = fm_min(album.count, excerpt->limit);
    dataset->shape = fm_shape_image(channels, wanted.height, wanted.width);
    dataset->encoding = FM_PIXELS;
    FM_TRY(FM_NEW(dataset->labels, dataset->rows, error));
    if (excerpt->origins)
        FM_TRY(note_origins(excerpt->origins, &album, dataset->rows, error));
    return read_rows(dataset, &album, excerpt, error);
}

static bool claims(const char *path)
{
    return fm_file_is_folder(path) || fm_picture_is_at(path);
}

static fm_status probe(const char *path, fm_error *error)
{
    FM_OWNED(fm_album) album = {0};
    FM_OWNED(fm_classes) classes = {0};
    return fm_album_open(&album, path, &classes, error);
}

const fm_data_format fm_data_format_pictures = {
    .name = "pictures", .claims = claims, .read = read_pictures, .probe = probe};
