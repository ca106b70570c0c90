#include "models/model.h"

#include "base/text.h"
#include "models/layer.h"
#include "models/trees/boosting.h"

#include <string.h>

extern const char fm_embedded_zoo[];

static const fm_kind *const layer_kinds[] = {
    &fm_layer_dense.kind,
    &fm_layer_conv.kind,
    &fm_layer_maxpool.kind,
    &fm_layer_avgpool.kind,
    &fm_layer_global_avgpool.kind,
    &fm_layer_relu.kind,
    &fm_layer_tanh.kind,
    &fm_layer_flatten.kind,
    &fm_layer_dropout.kind,
    &fm_layer_batchnorm.kind,
    &fm_layer_groupnorm.kind,
    &fm_layer_residual.kind,
    NULL,
};

static const fm_family layer_family = {"layer", .kinds = layer_kinds};

const fm_option fm_layer_option = {.type = &fm_type_part, FM_FAMILY(layer_family)};

const fm_option fm_model_options[] = {
    {FM_OPTION(fm_model, layers, list), .required = true, .item = &fm_layer_option,
     .item_size = sizeof(fm_part), .help = "the layers, in order"},
    {0},
};

static fm_status read_layers(fm_model *model, fm_reading *reading, json_t *object)
{
    FM_TRY(fm_options_apply(model, fm_model_options, object, reading));
    return model->layers.count > 0 ? FM_OK : FM_REFUSE(reading->error, "a model needs layers");
}

fm_status fm_model_zoo(json_t **zoo, fm_error *error)
{
    return fm_json_parse_text(zoo, fm_embedded_zoo, error);
}

/* The name of the trees is near none of those that people try for them. */
static void offer_trees(fm_guess *guess)
{
    static const char *const words[] = {"tree", "forest", "boost", "gbm"};
    const char *name = fm_boosting_family.kinds[0]->name;
    fm_guess_offer(guess, name);
    for (size_t i = 0; i < FM_COUNT(words); i++)
        if (strcasestr(guess->given, words[i]))
            guess->nearest = name;
}

static fm_status read_from_zoo(fm_model *model, const fm_option *option, fm_reading *reading,
                               const char *name)
{
    FM_OWNED(json_t) *zoo = NULL;
    FM_TRY(fm_model_zoo(&zoo, reading->error));

    json_t *entry = json_object_get(zoo, name);
    if (!entry) {
        fm_guess guess = {.given = name};
        for (void *at = json_object_iter(zoo); at; at = json_object_iter_next(zoo, at))
            fm_guess_offer(&guess, json_object_iter_key(at));
        if (option->type == &fm_type_model)
            offer_trees(&guess);
        return FM_REFUSE_UNKNOWN(reading->error, &guess, "model");
    }

    FM_TRY(fm_arena_copy_text(&model->name, reading->arena, name, reading->error));
    return read_layers(model, reading, entry);
}

bool fm_model_names_trees(const json_t *value)
{
    const char *name =
        json_is_string(value) ? json_string_value(value) : fm_json_string(value, "kind");
    return strcmp(name, fm_boosting_family.kinds[0]->name) == 0;
}

static fm_status read_network(const fm_option *option, fm_reading *reading, json_t *value,
                              void *target)
{
    fm_model *model = target;
    *model = (fm_model){0};
    if (fm_model_names_trees(value))
        return FM_REFUSE(reading->error, "this takes a network, and not trees");

    json_t *kind = json_object_get(value, "kind");
    if (json_is_string(value))
        return read_from_zoo(model, option, reading, json_string_value(value));
    if (json_is_string(kind) && json_object_size(value) == 1)
        return read_from_zoo(model, option, reading, json_string_value(kind));
    if (json_is_object(value) && !kind)
        return read_layers(model, reading, value);
    return fm_option_refuse(option, reading, value);
}

json_t *fm_model_write_layers(const fm_model *model)
{
    return fm_options_write(fm_model_options, model);
}

static json_t *write_network(const fm_option *option, const void *source)
{
    (void)option;
    const fm_model *model = source;
    if (model->name)
        return json_string(model->name);
    return model->layers.count > 0 ? fm_model_write_layers(model) : json_null();
}

static void describe_network(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name in the zoo or {\"layers\": [...]}");
}

const fm_type fm_type_network = {read_network, write_network, describe_network};

static const fm_option trees_option = {.type = &fm_type_part, FM_FAMILY(fm_boosting_family)};

static fm_status read_model(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    fm_model *model = target;
    *model = (fm_model){0};
    return fm_model_names_trees(value)
               ? fm_type_part.read(&trees_option, reading, value, &model->trees)
               : read_network(option, reading, value, model);
}

static json_t *write_model(const fm_option *option, const void *source)
{
    const fm_model *model = source;
    return model->trees.kind ? fm_type_part.write(&trees_option, &model->trees)
                             : write_network(option, model);
}

static void describe_model(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name in the zoo, {\"layers\": [...]}, or {\"kind\": \"gbdt\", ...}");
}

const fm_type fm_type_model = {read_model, write_model, describe_model};

fm_status fm_model_parse(json_t **description, const char *text, fm_error *error)
{
    if (*text == '{')
        return fm_json_parse_text(description, text, error);
    if (fm_text_ends_with(text, ".json"))
        return fm_json_load(description, text, error);

    *description = fm_json_text(text);
    return *description ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_model_read(fm_model *model, fm_arena *arena, json_t *value, fm_error *error)
{
    static const fm_option option = {.type = &fm_type_network};

    fm_reading reading = {.arena = arena, .error = error, .path = "model"};
    FM_TRY_IN(read_network(&option, &reading, value, model), error, "%s", reading.path);
    return FM_OK;
}
