#include "data/data.h"

#include "data/idx.h"
#include "data/locate.h"

#include <math.h>

/* Labels are whole numbers below this. */
enum {
    LABEL_LIMIT = 1 << 16
};

/* Copies the labels of the rows that were kept, and marks those of all rows in `seen`. */
static fm_status take_labels(fm_dataset *dataset, uint32_t *seen, const fm_idx *labels,
                             fm_error *error)
{
    if (fm_shape_size(labels->shape) != 1)
        return FM_REFUSE(error, "expected one label a row, and found %s values",
                         fm_shape_text(labels->shape).text);

    const uint8_t *bytes = labels->values.data;
    const float *floats = labels->values.data;
    FM_TRY(FM_NEW(dataset->labels, dataset->rows, error));

    for (size_t row = 0; row < labels->rows; row++) {
        const float label = labels->encoding == FM_PIXELS ? (float)bytes[row] : floats[row];
        if (label < 0 || label >= LABEL_LIMIT || label != floorf(label))
            return FM_REFUSE(error,
                             "row %zu has the label %g; expected a whole number from 0 to %d",
                             row + 1, label, LABEL_LIMIT - 1);

        seen[(size_t)label] = 1;
        if (row < dataset->rows)
            dataset->labels[row] = (uint32_t)label;
    }
    return FM_OK;
}

static fm_status load_pair(fm_dataset *dataset, uint32_t *seen, fm_file_pair files, size_t limit,
                           fm_error *error)
{
    const size_t most = limit ? limit : SIZE_MAX;
    FM_OWNED(fm_idx) images = {0};
    FM_OWNED(fm_idx) labels = {0};
    FM_TRY(fm_idx_read(&images, files.images, most, error));
    FM_TRY(fm_idx_read(&labels, files.labels, SIZE_MAX, error));

    if (labels.rows != images.rows)
        return FM_REFUSE(error, "%s has %s, but %s has %s", files.images,
                         fm_text_amount(images.rows, "row").text, files.labels,
                         fm_text_amount(labels.rows, "label").text);

    dataset->rows = fm_min(images.rows, most);
    dataset->shape = images.shape;
    dataset->encoding = images.encoding;
    dataset->values = FM_MOVE(images.values.data);
    FM_TRY_IN(take_labels(dataset, seen, &labels, error), error, "%s", files.labels);
    return FM_OK;
}

/* Replaces every label by its place among those marked in `seen`. */
static fm_status number_classes(fm_data *data, uint32_t *seen, fm_error *error)
{
    for (size_t label = 0; label < LABEL_LIMIT; label++)
        data->classes += seen[label];
    if (data->classes < 2)
        return FM_REFUSE(error,
                         "data.source: all rows have one label, so there is nothing to learn");
    FM_TRY(FM_NEW(data->class_names, data->classes, error));

    uint32_t *const class_of = seen;
    uint32_t next = 0;
    for (size_t label = 0; label < LABEL_LIMIT; label++) {
        if (seen[label]) {
            data->class_names[next] = fm_phrase_of("%zu", label);
            class_of[label] = next++;
        }
    }

    for (size_t row = 0; row < data->train.rows; row++)
        data->train.labels[row] = class_of[data->train.labels[row]];
    for (size_t row = 0; row < data->test.rows; row++)
        data->test.labels[row] = class_of[data->test.labels[row]];
    return FM_OK;
}

static fm_status check_alike(const fm_data *data, const fm_location *location, fm_error *error)
{
    if (!fm_shape_equal(data->test.shape, data->train.shape))
        return FM_REFUSE(error, "%s has rows of %s, but the training rows are %s",
                         location->test.images, fm_shape_text(data->test.shape).text,
                         fm_shape_text(data->train.shape).text);
    if (data->test.encoding != data->train.encoding)
        return FM_REFUSE(error, "only one of %s and %s holds bytes, so their scales differ",
                         location->train.images, location->test.images);
    return FM_OK;
}

fm_status fm_data_load(fm_data **out, const fm_data_settings *settings, fm_error *error)
{
    FM_OWNED(fm_location) location = {0};
    FM_TRY(fm_locate(&location, settings->source, settings->test, error));

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED_MEMORY uint32_t *seen = NULL;
    FM_TRY(FM_NEW(data, 1, error));
    FM_TRY(FM_NEW(seen, LABEL_LIMIT, error));

    FM_TRY(load_pair(&data->train, seen, location.train, settings->limit, error));
    if (location.test.images) {
        FM_TRY(load_pair(&data->test, seen, location.test, settings->test_limit, error));
        FM_TRY(check_alike(data, &location, error));
    }
    FM_TRY(number_classes(data, seen, error));

    *out = FM_MOVE(data);
    return FM_OK;
}

void fm_data_destroy(fm_data *data)
{
    if (!data)
        return;

    fm_free(data->train.values);
    fm_free(data->train.labels);
    fm_free(data->test.values);
    fm_free(data->test.labels);
    fm_free(data->class_names);
    fm_free(data);
}

fm_status fm_data_hash(fm_digest *digest, const fm_data *data, fm_error *error)
{
    const fm_dataset *train = &data->train;
    const fm_dataset *test = &data->test;
    const uint64_t sizes[] = {train->rows,         test->rows,         train->shape.channels,
                              train->shape.height, train->shape.width, data->classes};
    const fm_bytes pieces[] = {
        {sizes, sizeof sizes},
        {train->values, train->rows * fm_dataset_row_bytes(train)},
        {train->labels, train->rows * sizeof *train->labels},
        {test->values, test->rows * fm_dataset_row_bytes(test)},
        {test->labels, test->rows * sizeof *test->labels},
    };
    return fm_hash(digest, pieces, FM_COUNT(pieces), error);
}
