#include "data/inspection.h"

#include "base/bits.h"
#include "base/file.h"
#include "data/format.h"
#include "data/gather.h"

static void take(fm_value_summary *extent, double value, size_t times)
{
    if (isnan(value) || times == 0)
        return;

    extent->min = extent->count == 0 || value < extent->min ? value : extent->min;
    extent->max = extent->count == 0 || value > extent->max ? value : extent->max;
    extent->sum += value * (double)times;
    extent->squares += value * value * (double)times;
    extent->count += times;
}

static void take_values(fm_value_summary *extent, const fm_dataset *dataset)
{
    const size_t count = dataset->rows * fm_shape_size(dataset->shape);
    if (dataset->encoding == FM_FLOATS) {
        for (size_t i = 0; i < count; i++)
            take(extent, ((const float *)dataset->values)[i], 1);
        return;
    }

    size_t times[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        times[((const uint8_t *)dataset->values)[i]]++;
    for (size_t pixel = 0; pixel <= UINT8_MAX; pixel++)
        take(extent, (double)pixel / UINT8_MAX, times[pixel]);
}

fm_value_summary fm_inspect_values(const fm_dataset *dataset)
{
    fm_value_summary extent = {0};
    take_values(&extent, dataset);
    return extent;
}

/* Like all functions here that return JSON, it gives a new reference, or NULL without memory. */
static json_t *write_extent(fm_value_summary extent)
{
    const bool any = extent.count > 0;
    return json_pack("{so so so}", "min", fm_json_number(any ? extent.min : NAN), "mean",
                     fm_json_number(any ? extent.sum / (double)extent.count : NAN), "max",
                     fm_json_number(any ? extent.max : NAN));
}

typedef struct column_tally {
    fm_value_summary extent;
    size_t *rows; /* for each category; NULL for a column of numbers */
} column_tally;

static void tally_rows(column_tally *tallies, size_t count, const fm_dataset *dataset)
{
    const float *value = dataset->values;
    for (size_t row = 0; row < dataset->rows; row++)
        for (column_tally *tally = tallies; tally < tallies + count; tally++, value++) {
            take(&tally->extent, *value, 1);
            if (tally->rows && !isnan(*value))
                tally->rows[(size_t)*value]++;
        }
}

static json_t *write_categories(const fm_classes *categories, const size_t *rows)
{
    size_t count = 0;
    size_t commonest = 0;
    for (size_t i = 0; i < categories->count; i++) {
        count += rows[i] > 0;
        commonest = rows[i] > rows[commonest] ? i : commonest;
    }
    return json_pack("{sI ss?}", "categories", (json_int_t)count, "commonest",
                     count > 0 ? fm_classes_names(categories)[commonest].text : NULL);
}

static json_t *write_column(const fm_table_column *column, const column_tally *tally, size_t rows)
{
    FM_OWNED(json_t) *object = json_pack("{ss ss sI}", "name", column->name.text, "kind",
                                         tally->rows ? "category" : "number", "missing",
                                         (json_int_t)(rows - tally->extent.count));
    json_t *more = tally->rows ? write_categories(column->categories, tally->rows)
                               : write_extent(tally->extent);
    return json_object_update_new(object, more) == 0 ? FM_MOVE(object) : NULL;
}

static fm_status list_columns(json_t *list, const fm_data *data, fm_error *error)
{
    const fm_columns *columns = &data->columns;
    if (columns->count == 0)
        return FM_OK;

    FM_OWNED(fm_arena) arena = {0};
    column_tally *tallies;
    FM_TRY(FM_ARENA_NEW(tallies, columns->count, &arena, error));
    for (size_t i = 0; i < columns->count; i++) {
        const fm_classes *categories = fm_columns_at(columns, i)->categories;
        if (categories)
            FM_TRY(FM_ARENA_NEW(tallies[i].rows, categories->count + 1, &arena, error));
    }

    tally_rows(tallies, columns->count, &data->train);
    tally_rows(tallies, columns->count, &data->test);
    for (size_t i = 0; i < columns->count; i++)
        if (json_array_append_new(list, write_column(fm_columns_at(columns, i), &tallies[i],
                                                     data->train.rows + data->test.rows)) != 0)
            return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status list_classes(json_t *list, const fm_data *data, fm_error *error)
{
    if (data->regression)
        return FM_OK;

    FM_OWNED_MEMORY json_int_t *rows = NULL; /* [training, test][classes] */
    FM_TRY(FM_NEW(rows, 2 * data->classes, error));
    for (size_t row = 0; row < data->train.rows; row++)
        rows[data->train.labels[row]]++;
    for (size_t row = 0; row < data->test.rows; row++)
        rows[data->classes + data->test.labels[row]]++;

    for (size_t i = 0; i < data->classes; i++) {
        const json_int_t test = rows[data->classes + i];
        const double share =
            (double)(rows[i] + test) / (double)(data->train.rows + data->test.rows);
        json_t *class =
            json_pack("{sI ss sI sI sf}", "place", (json_int_t)i + 1, "name",
                      data->class_names[i].text, "train", rows[i], "test", test, "share", share);
        if (json_array_append_new(list, class) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static json_t *write_target(const fm_data *data)
{
    if (!data->regression)
        return json_null();

    fm_value_summary extent = {0};
    for (size_t row = 0; row < data->train.rows; row++)
        take(&extent, fm_float_from_bits(data->train.labels[row]), 1);
    for (size_t row = 0; row < data->test.rows; row++)
        take(&extent, fm_float_from_bits(data->test.labels[row]), 1);
    return write_extent(extent);
}

static json_t *write_weights(const fm_data *data)
{
    fm_value_summary extent = {0};
    const fm_dataset *const parts[] = {&data->train, &data->test};
    for (size_t i = 0; i < FM_COUNT(parts); i++)
        for (size_t row = 0; parts[i]->weights && row < parts[i]->rows; row++)
            take(&extent, parts[i]->weights[row], 1);
    return extent.count > 0 ? write_extent(extent) : json_null();
}

static void take_sizes(fm_value_summary *extent, const fm_dataset *dataset)
{
    for (size_t first = 0, end = 1; end <= dataset->rows; end++) {
        if (end == dataset->rows || fm_dataset_starts_query(dataset, end)) {
            take(extent, (double)(end - first), 1);
            first = end;
        }
    }
}

static json_t *write_queries(const fm_data *data)
{
    if (!data->ranking)
        return json_null();

    fm_value_summary sizes = {0};
    take_sizes(&sizes, &data->train);
    const size_t train = sizes.count;
    take_sizes(&sizes, &data->test);
    return json_pack("{sI sI so}", "train", (json_int_t)train, "test",
                     (json_int_t)(sizes.count - train), "rows", write_extent(sizes));
}

static json_t *write_values(const fm_data *data)
{
    if (data->columns.count > 0)
        return json_null();

    fm_value_summary extent = fm_inspect_values(&data->train);
    take_values(&extent, &data->test);
    return write_extent(extent);
}

fm_status fm_inspect_data(json_t **out, const fm_data *data, const fm_data_settings *settings,
                          fm_error *error)
{
    FM_OWNED(fm_location) location = {0};
    FM_OWNED(json_t) *columns = json_array();
    FM_OWNED(json_t) *classes = json_array();
    FM_TRY(fm_gather_locate_first(&location, settings, error));
    FM_TRY(list_columns(columns, data, error));
    FM_TRY(list_classes(classes, data, error));

    const char *format = fm_data_format_of(location.train.values)->name;
    const char *label = data->columns.label.text;
    *out = json_pack(
        "{so ss? sI sI ss sb ss? sO sO so so so so}", "source", fm_json_text(settings->source),
        "format", format, "train_rows", (json_int_t)data->train.rows, "test_rows",
        (json_int_t)data->test.rows, "shape", fm_shape_text(data->train.shape).text, "pixels",
        data->train.encoding == FM_PIXELS, "label", *label ? label : NULL, "columns", columns,
        "classes", classes, "target", write_target(data), "values", write_values(data), "weights",
        write_weights(data), "queries", write_queries(data));
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}
