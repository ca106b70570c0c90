#include "cli/describe.h"

#include <string.h>

static void describe_value(fm_buffer *out, json_t *value);

/* Null, false, or a group of nothing else. */
static bool is_unset(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_unset(json_object_iter_value(at)))
            return false;
    return json_is_object(value) || json_is_null(value) || json_is_false(value);
}

/* "a 1, b 2", less what is unset. */
static void describe_members(fm_buffer *out, json_t *object)
{
    const char *joint = "";
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (strcmp(key, "kind") == 0 || is_unset(value))
            continue;

        fm_buffer_print(out, "%s%s%s", joint, key, json_is_true(value) ? "" : " ");
        if (!json_is_true(value))
            describe_value(out, value);
        joint = ", ";
    }
}

/* "[1, 2]", or only the start of a long one, such as an edge list. */
static void describe_list(fm_buffer *out, json_t *list)
{
    enum {
        MOST_ITEMS = 8
    };
    const size_t count = json_array_size(list);

    fm_buffer_print(out, "[");
    for (size_t i = 0; i < fm_min(count, MOST_ITEMS); i++) {
        fm_buffer_print(out, "%s", i > 0 ? ", " : "");
        describe_value(out, json_array_get(list, i));
    }
    if (count > MOST_ITEMS)
        fm_buffer_print(out, " and %s more", fm_text_count(count - MOST_ITEMS).text);
    fm_buffer_print(out, "]");
}

/* "sgd (momentum 0.9)" */
static void describe_value(fm_buffer *out, json_t *value)
{
    if (json_is_string(value)) {
        fm_buffer_print(out, "%s", json_string_value(value));
    } else if (json_is_real(value)) {
        fm_buffer_print(out, "%g", json_real_value(value));
    } else if (json_is_array(value)) {
        describe_list(out, value);
    } else if (!json_is_object(value)) {
        fm_json_print(out, value);
    } else {
        const char *kind = fm_json_string(value, "kind");
        const bool has_more = json_object_size(value) > (*kind != '\0');
        fm_buffer_print(out, "%s%s%s", kind, *kind && has_more ? " " : "", has_more ? "(" : "");
        describe_members(out, value);
        fm_buffer_print(out, "%s", has_more ? ")" : "");
    }
}

void fm_describe_part(fm_buffer *out, fm_part part)
{
    FM_OWNED(json_t) *value = fm_type_part.write(NULL, &part);
    describe_value(out, value);
}

static bool is_default(const fm_option *option, const json_t *value)
{
    FM_OWNED(json_t) *fallback = json_loads(option->fallback, JSON_DECODE_ANY, NULL);
    return json_is_number(value) ? json_number_value(value) == json_number_value(fallback)
                                 : json_equal(value, fallback);
}

void fm_describe_changes(fm_buffer *out, fm_part part, const char *key)
{
    FM_OWNED(json_t) *value = fm_type_part.write(NULL, &part);
    for (const fm_option *option = part.kind->options; option->name; option++)
        if (strcmp(option->name, key) != 0 &&
            is_default(option, json_object_get(value, option->name)))
            json_object_del(value, option->name);
    describe_value(out, value);
}

void fm_describe_group(fm_buffer *out, const fm_option *options, const void *settings)
{
    FM_OWNED(json_t) *value = fm_options_write(options, settings);
    describe_members(out, value);
}

void fm_describe_model(fm_buffer *out, const fm_network *network, const char *init)
{
    fm_buffer_print(out, "%s, %s", fm_model_title(network->model),
                    fm_text_amount(network->parameters, "parameter").text);
    if (init)
        fm_buffer_print(out, ", from %s", init);
}

void fm_describe_training(fm_buffer *out, const fm_training *train)
{
    const fm_phrase length = train->steps > 0 ? fm_text_amount(train->steps, "step")
                                              : fm_text_amount(train->epochs, "epoch");
    fm_buffer_print(out, "%s, batch %zu, ", length.text, train->batch);
    fm_describe_part(out, train->optimizer);
    if (train->clip > 0)
        fm_buffer_print(out, ", clipped to %g", train->clip);
    if (train->lr_scale != 1)
        fm_buffer_print(out, ", rate times %g", train->lr_scale);
    if (train->augment.crop > 0)
        fm_buffer_print(out, ", cropped by %zu", train->augment.crop);
    if (train->augment.mixup > 0)
        fm_buffer_print(out, ", mixup %g", train->augment.mixup);
    if (train->stragglers > 0)
        fm_buffer_print(out, ", stragglers %g", train->stragglers);
    fm_buffer_print(out, "%s%s", train->augment.flip ? ", flipped" : "",
                    train->shuffle ? "" : ", in order");
}
