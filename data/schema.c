#include "data/schema.h"

json_t *fm_schema_write(const fm_data *data)
{
    FM_OWNED(json_t) *classes = json_array();
    for (size_t i = 0; i < data->classes; i++)
        if (json_array_append_new(classes, json_string(data->class_names[i].text)) != 0)
            return NULL;

    return json_pack("{ss sb sO sI sI}", "input", fm_shape_text(data->train.shape).text, "pixels",
                     data->train.encoding == FM_PIXELS, "classes", classes, "train_rows",
                     (json_int_t)data->train.rows, "test_rows", (json_int_t)data->test.rows);
}

fm_status fm_schema_read(fm_schema *schema, json_t *object, fm_error *error)
{
    const char *input;
    int pixels;
    json_t *classes;
    if (json_unpack(object, "{ss sb so}", "input", &input, "pixels", &pixels, "classes",
                    &classes) != 0 ||
        json_array_size(classes) == 0)
        return FM_REFUSE(error, "the description of the data is damaged");

    schema->encoding = pixels ? FM_PIXELS : FM_FLOATS;
    schema->classes = json_array_size(classes);
    return fm_shape_parse(&schema->input, input, error);
}
