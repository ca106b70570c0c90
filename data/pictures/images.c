#include "data/pictures/images.h"

#include "data/picture.h"

static fm_status from_row(fm_picture *picture, const uint8_t *row, fm_shape shape, fm_error *error)
{
    picture->shape = shape;
    FM_TRY(fm_buffer_resize(&picture->pixels, fm_shape_size(shape), error));

    uint8_t *pixels = picture->pixels.data;
    for (size_t c = 0; c < shape.channels; c++)
        for (size_t i = 0; i < shape.height * shape.width; i++)
            pixels[i * shape.channels + c] = *row++;
    return FM_OK;
}

fm_status fm_image_settings_check(fm_image_settings wanted, fm_error *error)
{
    if ((wanted.height == 0) != (wanted.width == 0))
        return FM_REFUSE(error, "data.images: give both height and width, or neither");
    if (wanted.channels == 2)
        return FM_REFUSE(error, "data.images.channels: expected 1 for grey or 3 for colour");
    return FM_OK;
}

fm_status fm_images_allocate(fm_dataset *dataset, fm_error *error)
{
    const size_t needed = fm_multiply(dataset->rows, fm_dataset_row_bytes(dataset));
    if (needed > fm_memory_limit())
        return FM_REFUSE(error,
                         "%s of %s need %s, and there is only %s of memory; shrink them with "
                         "data.images, or keep fewer with data.limit",
                         fm_text_amount(dataset->rows, "image").text,
                         fm_shape_text(dataset->shape).text, fm_text_bytes(needed).text,
                         fm_text_bytes(fm_memory_limit()).text);

    dataset->values = fm_alloc(needed, 1, error);
    return dataset->values ? FM_OK : FM_FAILED;
}

fm_status fm_images_conform(fm_dataset *dataset, fm_image_settings wanted, fm_error *error)
{
    const fm_shape old = dataset->shape;
    const bool convertible =
        !old.flat && dataset->encoding == FM_PIXELS && (old.channels == 1 || old.channels == 3);
    const fm_shape shape = fm_shape_image(
        wanted.channels && convertible ? wanted.channels : old.channels,
        wanted.height ? wanted.height : old.height, wanted.width ? wanted.width : old.width);
    if (shape.channels == old.channels && shape.height == old.height && shape.width == old.width)
        return FM_OK;
    if (!convertible)
        return FM_REFUSE(error,
                         "data.images can resize only 8-bit images of 1 or 3 channels, and it has "
                         "rows of %s in %s",
                         fm_shape_text(old).text, fm_encoding_name(dataset->encoding));

    FM_OWNED_MEMORY uint8_t *rows = FM_MOVE(dataset->values);
    FM_OWNED(fm_picture) picture = {0};
    dataset->shape = shape;
    FM_TRY(fm_images_allocate(dataset, error));
    for (size_t row = 0; row < dataset->rows; row++) {
        uint8_t *target = (uint8_t *)dataset->values + row * fm_shape_size(shape);
        FM_TRY(from_row(&picture, rows + row * fm_shape_size(old), old, error));
        FM_TRY(fm_picture_to_row(target, &picture, shape, error));
    }
    return FM_OK;
}
