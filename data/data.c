#include "data/data.h"

#include "data/gather.h"
#include "data/partitions/partitioner.h"
#include "data/rows.h"
#include "data/sites.h"
#include "data/test_set.h"
#include "data/weights.h"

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
    fm_dataset_cleanup(&data->train);
}

fm_status fm_data_renumber(fm_data *data, const fm_classes *classes, fm_error *error)
{
    if (data->regression)
        return FM_OK;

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

fm_status fm_data_adopt_columns(fm_data *data, fm_columns *columns, fm_error *error)
{
    if (data->columns.count > 0) {
        FM_TRY(fm_columns_check_alike(&data->columns, columns, error));
        FM_TRY(fm_columns_convert(data->train.values, data->train.rows, &data->columns, columns,
                                  false, error));
        FM_TRY(fm_columns_convert(data->test.values, data->test.rows, &data->columns, columns,
                                  false, error));
    }

    const fm_columns old = data->columns;
    data->columns = *columns;
    data->columns.label = old.label;
    *columns = old;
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

/* Numbers them anew: only those that have training rows, sorted as classes are. */
static fm_status sort_groups(fm_data *data, fm_error *error)
{
    const fm_phrase *names = fm_classes_names(&data->groups);
    FM_OWNED(fm_classes) sorted = {.noun = "site"};
    FM_OWNED_MEMORY uint32_t *numbers = NULL;
    FM_TRY(FM_NEW(numbers, data->groups.count, error));

    for (size_t row = 0; row < data->train.rows; row++)
        numbers[data->train.groups[row]] = 1;
    for (size_t i = 0; i < data->groups.count; i++)
        if (numbers[i])
            FM_TRY(fm_classes_add(&sorted, fm_bytes_of(names[i].text), error));
    FM_TRY(fm_classes_sort(&sorted, error));

    for (size_t i = 0; i < data->groups.count; i++)
        fm_classes_find(&numbers[i], &sorted, names[i].text);
    for (size_t row = 0; row < data->train.rows; row++)
        data->train.groups[row] = numbers[data->train.groups[row]];

    const fm_classes old = data->groups;
    data->groups = sorted;
    sorted = old;
    return FM_OK;
}

static fm_status fix_classes(fm_classes *classes, fm_list names, fm_error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = ((const fm_phrase *)names.items)[i].text;
        FM_TRY(fm_classes_add(classes, fm_bytes_of(name), error));
    }
    classes->fixed_by = names.count > 0 ? "data.classes" : NULL;
    return FM_OK;
}

/* Of an experiment's files, which must have rows if they are named at all. */
static fm_status read_named_part(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error)
{
    if (!excerpt.files.values)
        return FM_OK;

    FM_TRY(fm_gather_file(dataset, excerpt, error));
    return dataset->rows > 0 ? FM_OK : FM_REFUSE(error, "%s has no rows", excerpt.files.values);
}

static fm_status check_parts(const fm_data *data, const fm_location *location, fm_error *error)
{
    if (data->classes < 2 && !data->regression && *data->columns.label.text)
        return FM_REFUSE(error,
                         "data.label: the column \"%s\" has one value in all rows, so there is "
                         "nothing to learn; name another",
                         data->columns.label.text);
    if (data->classes < 2 && !data->regression)
        return FM_REFUSE(error,
                         "data.source: all rows have one label, so there is nothing to learn");
    if (!location->test.values)
        return FM_OK;

    if (!fm_shape_equal(data->test.shape, data->train.shape))
        return FM_REFUSE(error, "%s has rows of %s, but the training rows are %s",
                         location->test.values, fm_shape_text(data->test.shape).text,
                         fm_shape_text(data->train.shape).text);
    if (data->test.encoding != data->train.encoding)
        return FM_REFUSE(
            error, "%s has test rows of %s, and the training rows are %s, so their scales differ",
            location->test.values, fm_encoding_name(data->test.encoding),
            fm_encoding_name(data->train.encoding));
    return FM_OK;
}

/* Data with no rows yet, and what every reader of its files is to be told. */
static fm_status begin(fm_data **out, fm_excerpt *excerpt, const fm_data_settings *settings,
                       const json_t *columns, fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    fm_data *data = *out;
    data->regression = fm_data_has_numbers(settings);
    data->ranking = settings->task == FM_RANK;
    data->target = FM_UNSCALED;
    data->groups.noun = "site";

    excerpt->settings = settings;
    excerpt->columns = &data->columns;
    excerpt->groups = &data->groups;
    if (excerpt->classes)
        excerpt->classes->regression = data->regression;
    return json_is_array(columns) ? fm_columns_read(&data->columns, columns, error) : FM_OK;
}

static fm_status read_parts(fm_data *data, fm_location *location, fm_excerpt excerpt,
                            fm_error *error)
{
    const fm_data_settings *settings = excerpt.settings;
    const bool by_file = fm_data_is_by_file(settings) && !fm_data_is_on_nodes(settings);
    const bool has_source = !by_file && !fm_data_is_on_nodes(settings);
    FM_TRY(fm_locate(location, has_source ? settings->source : NULL, settings->test, error));

    fm_excerpt train = excerpt;
    train.files = location->train;
    train.limit = settings->limit;
    train.group = fm_group_column(settings);
    FM_TRY(by_file ? fm_gather_folder(&data->train, settings->source, train, error)
                   : read_named_part(&data->train, train, error));

    excerpt.files = location->test;
    excerpt.test = true;
    excerpt.channels = data->train.shape.flat ? 0 : data->train.shape.channels;
    excerpt.limit = settings->test_limit;
    return read_named_part(&data->test, excerpt, error);
}

static fm_status alter_rows(fm_data *data, fm_part partition, fm_error *error)
{
    const fm_partitioner *partitioner = (const fm_partitioner *)partition.kind;
    if (partitioner && partitioner->alter)
        FM_TRY_IN(partitioner->alter(data, partition.settings, error), error, "data.partition");
    return FM_OK;
}

fm_status fm_data_load(fm_data **out, const fm_data_settings *settings, fm_error *error)
{
    if (fm_data_has_numbers(settings) && settings->classes.count > 0)
        return FM_REFUSE(error, "data.classes: in %s there are none; leave it out",
                         settings->task == FM_RANK ? "ranking" : "regression");
    if (settings->query && settings->task != FM_RANK)
        return FM_REFUSE(error, "data.query is for ranking; set data.task to \"rank\", or list the "
                                "column in data.ignore instead");

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_classes) classes = {0};
    FM_OWNED(fm_location) location = {.may_fetch = true};
    fm_excerpt excerpt = {.classes = &classes};
    FM_TRY(begin(&data, &excerpt, settings, NULL, error));
    FM_TRY(fix_classes(&classes, settings->classes, error));
    FM_TRY(read_parts(data, &location, excerpt, error));
    FM_TRY(sort_classes(data, &classes, error));

    if (fm_data_is_on_nodes(settings)) {
        data->train = (fm_dataset){.shape = data->test.shape,
                                   .encoding = data->test.encoding,
                                   .columns = data->test.columns};
    } else {
        FM_TRY(check_parts(data, &location, error));
        FM_TRY(fm_test_set_complete(data, settings, error));
        FM_TRY(alter_rows(data, settings->partition, error));
    }
    FM_TRY(fm_sites_narrow(data, settings, error));
    if (data->train.groups)
        FM_TRY(sort_groups(data, error));
    FM_TRY(fm_weights_check_any(&data->train, "training", error));
    FM_TRY(fm_weights_check_any(&data->test, "test", error));

    *out = FM_MOVE(data);
    return FM_OK;
}

fm_status fm_data_load_own(fm_data **out, const char *path, const fm_data_settings *settings,
                           const json_t *columns, fm_error *error)
{
    FM_OWNED(fm_location) location = {0};
    FM_TRY(fm_locate_source(&location, path, error));

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_classes) classes = {0};
    fm_excerpt excerpt = {location.train, .classes = &classes};
    FM_TRY(begin(&data, &excerpt, settings, columns, error));
    FM_TRY(fm_gather_file(&data->train, excerpt, error));
    FM_TRY(sort_classes(data, &classes, error));
    data->dealt = fm_data_format_of(location.train.values)->is_dealt;
    if (!data->dealt)
        FM_TRY_IN(fm_weights_check_any(&data->train, "its", error), error, "%s", path);

    *out = FM_MOVE(data);
    return FM_OK;
}

fm_status fm_data_probe(const char *path, fm_error *error)
{
    FM_OWNED(fm_location) location = {.unlabelled = true};
    FM_TRY(fm_locate_source(&location, path, error));

    const fm_data_format *format = fm_data_format_of(location.train.values);
    if (format->probe)
        return format->probe(location.train.values, error);

    /* One row without its label, since what that may be depends on the task. */
    const fm_data_settings unset = {0};
    FM_OWNED(fm_dataset) row = {0};
    FM_OWNED(fm_columns) columns = {0};
    const fm_excerpt first = {location.train, .limit = 1, .settings = &unset, .columns = &columns};
    return fm_gather_file(&row, first, error);
}

fm_status fm_data_load_test(fm_data **out, const fm_data_settings *settings, const json_t *columns,
                            fm_classes *classes, fm_error *error)
{
    FM_OWNED(fm_location) location = {.unlabelled = !classes, .may_fetch = true};
    FM_TRY(fm_locate_source(&location, settings->source, error));

    FM_OWNED(fm_data) *data = NULL;
    fm_excerpt excerpt = {location.test.values ? location.test : location.train, .test = true,
                          .classes = classes};
    FM_TRY(begin(&data, &excerpt, settings, columns, error));
    excerpt.origins = &data->origins;
    excerpt.limit = fm_min(settings->limit ? settings->limit : SIZE_MAX,
                           settings->test_limit ? settings->test_limit : SIZE_MAX);
    FM_TRY(fm_gather_file(&data->test, excerpt, error));
    FM_TRY_IN(fm_weights_check_any(&data->test, "its", error), error, "%s", settings->source);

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

    fm_dataset_cleanup(&data->train);
    fm_dataset_cleanup(&data->test);
    fm_free(data->class_names);
    fm_columns_cleanup(&data->columns);
    fm_classes_cleanup(&data->groups);
    fm_buffer_cleanup(&data->origins);
    fm_free(data);
}

fm_status fm_data_hash(fm_digest *digest, const fm_data *data, fm_error *error)
{
    const fm_dataset *train = &data->train;
    const fm_dataset *test = &data->test;
    const uint64_t sizes[] = {train->rows,         test->rows,         train->shape.channels,
                              train->shape.height, train->shape.width, data->classes};

    FM_OWNED(fm_buffer) names = {0};
    FM_OWNED(json_t) *described = fm_columns_write(&data->columns, true);
    if (data->columns.count > 0)
        fm_json_print(&names, described);
    for (size_t i = 0; i < data->classes; i++)
        fm_put_text(&names, data->class_names[i].text);
    for (size_t i = 0; i < data->groups.count; i++)
        fm_put_text(&names, fm_classes_names(&data->groups)[i].text);
    FM_TRY(fm_buffer_check(&names, error));

    const fm_bytes pieces[] = {
        {sizes, sizeof sizes},
        fm_buffer_bytes(&names),
        {train->groups, train->groups ? train->rows * sizeof *train->groups : 0},
        {train->values, train->rows * fm_dataset_row_bytes(train)},
        {train->labels, train->rows * sizeof *train->labels},
        {test->values, test->rows * fm_dataset_row_bytes(test)},
        {test->labels, test->rows * sizeof *test->labels},
        {train->weights, train->weights ? train->rows * sizeof *train->weights : 0},
        {train->queries, train->queries ? train->rows * sizeof *train->queries : 0},
        {test->weights, test->weights ? test->rows * sizeof *test->weights : 0},
        {test->queries, test->queries ? test->rows * sizeof *test->queries : 0},
    };
    return fm_hash(digest, pieces, FM_COUNT(pieces), error);
}
