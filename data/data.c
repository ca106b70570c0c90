#include "data/data.h"

#include "data/format.h"

#include <string.h>

static fm_status copy_names(fm_phrase **names, const fm_classes *classes, fm_error *error)
{
    FM_TRY(FM_NEW(*names, classes->count, error));
    for (size_t i = 0; i < classes->count; i++)
        (*names)[i] = fm_classes_names(classes)[i];
    return FM_OK;
}

void fm_data_drop_training(fm_data *data)
{
    fm_free(FM_MOVE(data->train.values));
    fm_free(FM_MOVE(data->train.labels));
    data->train.rows = 0;
}

fm_status fm_data_renumber(fm_data *data, const fm_classes *classes, fm_error *error)
{
    FM_OWNED_MEMORY uint32_t *numbers = NULL;
    FM_OWNED_MEMORY fm_phrase *names = NULL;
    FM_TRY(FM_NEW(numbers, data->classes, error));
    FM_TRY(copy_names(&names, classes, error));

    for (size_t i = 0; i < data->classes; i++) {
        const bool found = fm_classes_find(&numbers[i], classes, data->class_names[i].text);
        FM_ASSERT(found);
    }
    for (size_t row = 0; row < data->train.rows; row++)
        data->train.labels[row] = numbers[data->train.labels[row]];
    for (size_t row = 0; row < data->test.rows; row++)
        data->test.labels[row] = numbers[data->test.labels[row]];

    fm_free(data->class_names);
    data->class_names = FM_MOVE(names);
    data->classes = classes->count;
    return FM_OK;
}

/* Readers number the classes as they meet them. */
static fm_status sort_classes(fm_data *data, fm_classes *classes, fm_error *error)
{
    FM_TRY(copy_names(&data->class_names, classes, error));
    data->classes = classes->count;

    FM_TRY(fm_classes_sort(classes, error));
    return fm_data_renumber(data, classes, error);
}

static fm_status fix_classes(fm_classes *classes, fm_list names, fm_error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = ((const fm_phrase *)names.items)[i].text;
        FM_TRY(fm_classes_add(classes, (fm_bytes){name, strlen(name)}, error));
    }
    classes->fixed_by = names.count > 0 ? "data.classes" : NULL;
    return FM_OK;
}

/* Here a limit of 0 keeps all rows, as in the settings. */
static fm_status read_part(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error)
{
    excerpt.limit = excerpt.limit ? excerpt.limit : SIZE_MAX;
    return fm_data_format_of(excerpt.files.images)->read(dataset, &excerpt, error);
}

/* Of an experiment's files, which must have rows if they are named at all. */
static fm_status read_named_part(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error)
{
    if (!excerpt.files.images)
        return FM_OK;

    FM_TRY(read_part(dataset, excerpt, error));
    return dataset->rows > 0 ? FM_OK : FM_REFUSE(error, "%s has no rows", excerpt.files.images);
}

static fm_status check_parts(const fm_data *data, const fm_location *location, fm_error *error)
{
    if (data->classes < 2)
        return FM_REFUSE(error,
                         "data.source: all rows have one label, so there is nothing to learn");
    if (data->test.rows == 0)
        return FM_OK;

    if (!fm_shape_equal(data->test.shape, data->train.shape))
        return FM_REFUSE(error, "%s has rows of %s, but the training rows are %s",
                         location->test.images, fm_shape_text(data->test.shape).text,
                         fm_shape_text(data->train.shape).text);
    if (data->test.encoding != data->train.encoding)
        return FM_REFUSE(
            error, "%s has test rows of %s, and %s training rows of %s, so their scales differ",
            location->test.images, fm_encoding_name(data->test.encoding), location->train.images,
            fm_encoding_name(data->train.encoding));
    return FM_OK;
}

fm_status fm_data_load(fm_data **out, const fm_data_settings *settings, fm_error *error)
{
    const bool on_nodes = fm_data_is_on_nodes(settings);
    FM_OWNED(fm_location) location = {0};
    FM_TRY(fm_locate(&location, on_nodes ? NULL : settings->source, settings->test, error));

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_classes) classes = {0};
    FM_TRY(FM_NEW(data, 1, error));
    FM_TRY(fix_classes(&classes, settings->classes, error));

    const fm_excerpt train = {location.train, false, settings->limit, &classes};
    const fm_excerpt test = {location.test, true, settings->test_limit, &classes};
    FM_TRY(read_named_part(&data->train, train, error));
    FM_TRY(read_named_part(&data->test, test, error));
    FM_TRY(sort_classes(data, &classes, error));

    if (on_nodes)
        data->train = (fm_dataset){.shape = data->test.shape, .encoding = data->test.encoding};
    else
        FM_TRY(check_parts(data, &location, error));

    *out = FM_MOVE(data);
    return FM_OK;
}

fm_status fm_data_load_own(fm_data **out, const char *path, const fm_data_settings *settings,
                           fm_error *error)
{
    (void)settings;
    FM_OWNED(fm_location) location = {0};
    FM_TRY(fm_locate_source(&location, path, error));

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_classes) classes = {0};
    FM_TRY(FM_NEW(data, 1, error));
    FM_TRY(read_part(&data->train, (fm_excerpt){location.train, .classes = &classes}, error));
    FM_TRY(sort_classes(data, &classes, error));

    *out = FM_MOVE(data);
    return FM_OK;
}

fm_status fm_data_load_test(fm_data **out, const char *source, fm_classes *classes, fm_error *error)
{
    FM_OWNED(fm_location) location = {.unlabelled = !classes};
    FM_TRY(fm_locate_source(&location, source, error));

    FM_OWNED(fm_data) *data = NULL;
    const fm_file_pair files = location.test.images ? location.test : location.train;
    FM_TRY(FM_NEW(data, 1, error));
    FM_TRY(read_part(&data->test, (fm_excerpt){files, .test = true, .classes = classes}, error));

    if (classes) {
        FM_TRY(copy_names(&data->class_names, classes, error));
        data->classes = classes->count;
    }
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
