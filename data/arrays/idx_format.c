/* Data as two IDX files: one of images, and one of their labels. */
#include "base/file.h"
#include "data/arrays/idx.h"
#include "data/arrays/siblings.h"
#include "data/format.h"

#include <string.h>

enum {
    EMNIST_SIDE = 28
};

static fm_status take_labels(fm_dataset *dataset, fm_classes *classes, const fm_idx *labels,
                             fm_error *error)
{
    if (fm_shape_size(labels->shape) != 1)
        return FM_REFUSE(error, "expected one label a row, and found %s values",
                         fm_shape_text(labels->shape).text);

    const uint8_t *bytes = labels->values.data;
    const float *floats = labels->values.data;
    for (size_t row = 0; row < labels->rows; row++) {
        const float label = labels->encoding == FM_PIXELS ? (float)bytes[row] : floats[row];
        uint32_t number;
        FM_TRY(fm_classes_take_float(&number, classes, label, row, error));
        if (row < dataset->rows)
            dataset->labels[row] = number;
    }
    return FM_OK;
}

/* EMNIST's files, which nothing but their names tells apart, store each image column by column. */
static bool lies_transposed(const fm_dataset *dataset, const char *path)
{
    return strncmp(fm_file_name(path), "emnist-", strlen("emnist-")) == 0 &&
           dataset->encoding == FM_PIXELS &&
           fm_shape_equal(dataset->shape, fm_shape_image(1, EMNIST_SIDE, EMNIST_SIDE));
}

static void transpose(fm_dataset *dataset)
{
    uint8_t(*images)[EMNIST_SIDE][EMNIST_SIDE] = dataset->values;
    for (size_t row = 0; row < dataset->rows; row++) {
        for (size_t y = 0; y < EMNIST_SIDE; y++) {
            for (size_t x = 0; x < y; x++) {
                const uint8_t below = images[row][y][x];
                images[row][y][x] = images[row][x][y];
                images[row][x][y] = below;
            }
        }
    }
}

static fm_status read_pair(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const fm_file_pair files = excerpt->files;
    FM_OWNED(fm_idx) images = {0};
    FM_TRY(fm_idx_read(&images, files.values, excerpt->limit, error));

    dataset->rows = fm_min(images.rows, excerpt->limit);
    dataset->shape = images.shape;
    dataset->encoding = images.encoding;
    dataset->values = FM_MOVE(images.values.data);
    if (lies_transposed(dataset, files.values))
        transpose(dataset);

    FM_TRY(FM_NEW(dataset->labels, dataset->rows, error));
    if (!excerpt->classes)
        return FM_OK;

    FM_OWNED(fm_idx) labels = {0};
    FM_TRY(fm_idx_read(&labels, files.labels, SIZE_MAX, error));
    if (labels.rows != images.rows)
        return FM_REFUSE(error, "%s has %s, but %s has %s", files.values,
                         fm_text_amount(images.rows, "row").text, files.labels,
                         fm_text_amount(labels.rows, "label").text);

    FM_TRY_IN(take_labels(dataset, excerpt->classes, &labels, error), error, "%s", files.labels);
    return FM_OK;
}

const fm_data_format fm_data_format_idx = {
    .name = "IDX", .read = read_pair, .find_labels = fm_find_idx_labels};
