#include "data/schema.h"

#include "data/classes.h"

#include <string.h>

/* A schema with the names of its classes. Starts as {0}. */
typedef struct description {
    fm_schema schema;
    fm_classes classes;
    fm_columns columns;
    bool regression;
} description;

static void description_cleanup(description *described)
{
    fm_classes_cleanup(&described->classes);
    fm_columns_cleanup(&described->columns);
}

static bool has_shape(fm_schema schema)
{
    return fm_shape_size(schema.input) > 0;
}

static fm_schema as_stored(const fm_data *data)
{
    return (fm_schema){data->train.shape,
                       data->train.encoding,
                       data->classes,
                       .target = data->target,
                       .ranking = data->ranking,
                       .weighted = data->train.weights || data->test.weights};
}

static fm_schema as_encoded(fm_schema schema, const fm_columns *columns)
{
    schema.values = fm_shape_size(schema.input);
    if (columns->count > 0)
        schema.input = fm_shape_flat(fm_columns_width(columns));
    return schema;
}

fm_schema fm_schema_of(const fm_data *data)
{
    fm_schema schema = as_encoded(as_stored(data), &data->columns);
    schema.columns = data->columns.count > 0 ? &data->columns : NULL;
    schema.test_rows = data->test.rows;
    return schema;
}

json_t *fm_schema_write(const fm_data *data)
{
    const fm_schema schema = as_stored(data);
    FM_OWNED(json_t) *object = json_pack(
        "{ss? sb so sI sI}", "input", has_shape(schema) ? fm_shape_text(schema.input).text : NULL,
        "pixels", schema.encoding == FM_PIXELS, "classes",
        fm_classes_write(data->class_names, data->classes), "train_rows",
        (json_int_t)data->train.rows, "test_rows", (json_int_t)data->test.rows);

    const fm_columns *columns = &data->columns;
    bool failed =
        columns->count > 0 &&
        json_object_set_new(object, "columns", fm_columns_write(columns, data->settled)) != 0;
    failed |= *columns->label.text &&
              json_object_set_new(object, "label", json_string(columns->label.text)) != 0;
    failed |= data->regression &&
              json_object_set_new(object, "target", fm_scale_write(data->target)) != 0;
    failed |= data->ranking && json_object_set(object, "ranking", json_true()) != 0;
    return failed ? NULL : FM_MOVE(object);
}

static fm_status read_input(fm_schema *schema, const json_t *object, fm_error *error)
{
    const json_t *input = json_object_get(object, "input");
    const json_t *pixels = json_object_get(object, "pixels");
    const char *text = fm_json_string(object, "input");

    /* The parser's own message would repeat the text, however long or harmful. */
    if (strlen(text) != json_string_length(input) ||
        fm_shape_parse(&schema->input, text, error) != FM_OK ||
        fm_shape_size(schema->input) > FM_MOST_ROW_VALUES)
        return FM_REFUSE(error, "it gives no shape of 1 to %s values",
                         fm_text_count(FM_MOST_ROW_VALUES).text);
    if (!json_is_boolean(pixels))
        return FM_REFUSE(error, "it does not say whether the values are pixels");

    schema->encoding = json_is_true(pixels) ? FM_PIXELS : FM_FLOATS;
    return FM_OK;
}

static fm_status read_parts(description *described, const json_t *object, bool shaped,
                            fm_error *error)
{
    if (shaped)
        FM_TRY(read_input(&described->schema, object, error));
    FM_TRY(fm_classes_read(&described->classes, json_object_get(object, "classes"), error));
    described->schema.classes = described->classes.count;

    const json_t *target = json_object_get(object, "target");
    described->regression = target != NULL;
    described->schema.ranking = target && json_is_true(json_object_get(object, "ranking"));
    described->schema.target = FM_UNSCALED;
    if (target)
        FM_TRY(fm_scale_read(&described->schema.target, target, error));

    FM_OWNED(fm_classes) label = {.noun = "column"};
    const char *name = fm_json_string(object, "label");
    if (*name)
        FM_TRY(fm_classes_add(&label, fm_bytes_of(name), error));

    const json_t *columns = json_object_get(object, "columns");
    if (columns)
        FM_TRY(fm_columns_read(&described->columns, columns, error));

    const fm_schema schema = described->schema;
    const size_t expected =
        schema.input.flat && schema.encoding == FM_FLOATS ? schema.input.channels : 0;
    if (described->columns.count != expected || (target && schema.classes > 0))
        return FM_REFUSE(error, "its columns or its task do not go with the rest");
    return FM_OK;
}

static fm_status describe(description *described, const json_t *object, bool shaped,
                          fm_error *error)
{
    FM_TRY_IN(read_parts(described, object, shaped, error), error,
              "the description of the data is damaged");
    return FM_OK;
}

fm_status fm_schema_read(fm_schema *schema, json_t *object, fm_error *error)
{
    FM_OWNED(description) described = {0};
    FM_TRY(describe(&described, object, true, error));
    if (described.schema.classes == 0 && !described.regression)
        return FM_REFUSE(error, "the description of the data is damaged: it names no classes");

    *schema = as_encoded(described.schema, &described.columns);
    return FM_OK;
}

static fm_status check_rows(const json_t *offered, const description *node, fm_error *error)
{
    static const char *const keys[] = {"train_rows", "test_rows"};
    for (size_t i = 0; i < FM_COUNT(keys); i++)
        if (!json_is_integer(json_object_get(offered, keys[i])) ||
            fm_json_count(offered, keys[i]) > UINT32_MAX)
            return FM_REFUSE(error, "the description of the data is damaged: %s is not a count",
                             keys[i]);

    if (node->classes.count == 0 && !node->regression && fm_json_count(offered, "train_rows") > 0)
        return FM_REFUSE(error, "the description of the data is damaged: its rows have no classes");
    return FM_OK;
}

/* Whatever has no shape yet fits anything. */
static fm_status check_fit(fm_schema own, fm_schema run, fm_error *error)
{
    if (!has_shape(own) || !has_shape(run))
        return FM_OK;
    if (!fm_shape_equal(own.input, run.input))
        return FM_REFUSE(error, "the data has rows of %s, but the run takes %s; reshape it",
                         fm_shape_text(own.input).text, fm_shape_text(run.input).text);
    if (own.encoding != run.encoding)
        return FM_REFUSE(error, "the data holds %s, but the run takes %s; convert it",
                         fm_encoding_name(own.encoding), fm_encoding_name(run.encoding));
    return FM_OK;
}

/* A table whose columns were given to its reader, or that is an array, names no label. */
static fm_status check_label(const json_t *offered, const json_t *agreed, fm_error *error)
{
    const char *own = fm_json_string(offered, "label");
    const char *wanted = fm_json_string(agreed, "label");
    if (*own && *wanted && strcmp(own, wanted) != 0)
        return FM_REFUSE(error, "the data has another label column than the run's, \"%s\"", wanted);
    return FM_OK;
}

static fm_status refuse_class(const char *name, fm_error *error)
{
    return FM_REFUSE(error,
                     "the data has the class \"%s\", and the run does not; drop those rows, or "
                     "list it in data.classes",
                     name);
}

static fm_status merge(fm_classes *agreed, const fm_classes *offered, bool widens, fm_error *error)
{
    const size_t before = agreed->count;
    for (size_t i = 0; i < offered->count; i++) {
        const char *name = fm_classes_names(offered)[i].text;
        uint32_t number;
        if (fm_classes_find(&number, agreed, name))
            continue;
        if (!widens)
            return refuse_class(name, error);
        FM_TRY_IN(fm_classes_add(agreed, fm_bytes_of(name), error), error,
                  "the data has too many new classes for the run");
    }
    return agreed->count > before ? fm_classes_sort(agreed, error) : FM_OK;
}

fm_status fm_schema_admit(json_t *agreed, json_t *offered, bool widens, fm_error *error)
{
    FM_OWNED(description) run = {0};
    FM_OWNED(description) node = {0};
    FM_TRY(describe(&run, agreed, json_is_string(json_object_get(agreed, "input")), error));
    FM_TRY(describe(&node, offered, true, error));
    FM_TRY(check_rows(offered, &node, error));

    if (node.regression != run.regression || node.schema.ranking != run.schema.ranking)
        return FM_REFUSE(error, "the data is for another task than the run's");
    FM_TRY(check_fit(node.schema, run.schema, error));
    if (has_shape(run.schema))
        FM_TRY(fm_columns_check_alike(&node.columns, &run.columns, error));
    FM_TRY(check_label(offered, agreed, error));
    FM_TRY(merge(&run.classes, &node.classes, widens, error));
    if (has_shape(run.schema) && run.classes.count == run.schema.classes)
        return FM_OK;

    FM_OWNED(json_t) *changes =
        json_pack("{ss sb so}", "input", fm_shape_text(node.schema.input).text, "pixels",
                  node.schema.encoding == FM_PIXELS, "classes",
                  fm_classes_write(fm_classes_names(&run.classes), run.classes.count));
    if (!has_shape(run.schema) && node.columns.count > 0) {
        if (json_object_set_new(changes, "columns", fm_columns_write(&node.columns, false)) != 0 ||
            json_object_set_new(
                changes, "label",
                json_string(fm_phrase_of("%s", fm_json_string(offered, "label")).text)) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return json_object_update(agreed, changes) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_data_relabel(fm_data *data, json_t *schema, fm_error *error)
{
    FM_OWNED(description) run = {0};
    FM_TRY(describe(&run, schema, true, error));
    if (data->regression != run.regression || data->ranking != run.schema.ranking)
        return FM_REFUSE(error, "the data is for another task than the run's");
    FM_TRY(check_fit(as_stored(data), run.schema, error));

    for (size_t i = 0; i < data->classes; i++) {
        uint32_t number;
        if (!fm_classes_find(&number, &run.classes, data->class_names[i].text))
            return refuse_class(data->class_names[i].text, error);
    }
    FM_TRY(fm_data_adopt_columns(data, &run.columns, error));
    FM_TRY(fm_data_renumber(data, &run.classes, error));

    data->train.shape = run.schema.input;
    data->train.encoding = run.schema.encoding;
    data->target = run.schema.target;
    data->settled = true;
    return FM_OK;
}
