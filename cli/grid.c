/* An axis is an array of choices, and a choice is an object like a point, with fewer keys. */
#include "cli/grid.h"

#include "cli/ranges.h"

#include <string.h>

/* Up to the first comma that is in no brackets and no string. */
static size_t value_length(const char *text)
{
    size_t depth = 0;
    bool quoted = false;
    const char *at = text;
    for (; *at && (quoted || depth > 0 || *at != ','); at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && strchr("[{", *at))
            depth++;
        else if (!quoted && strchr("]}", *at) && depth > 0)
            depth--;
    }
    return (size_t)(at - text);
}

/* As --set reads it, less the spaces around it. */
static fm_status parse_value(json_t **value, const char *text, size_t length, fm_error *error)
{
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length == 0)
        return FM_REFUSE(error, "a value is empty; write \"\" for an empty text");

    const fm_status parsed = fm_json_parse(value, (fm_bytes){text, length}, error);
    if (parsed == FM_OK || strchr("[{\"", *text))
        return parsed;

    *value = json_stringn(text, length);
    return *value ? FM_OK : FM_REFUSE(error, "a value is not UTF-8");
}

/* Without a key, the value is a choice by itself. */
static fm_status add_choice(json_t *axis, const char *key, size_t key_length, json_t *value,
                            fm_error *error)
{
    if (key_length == 0 && !json_is_object(value))
        return FM_REFUSE(error, "without a KEY, each value is an object of keys and their values");

    FM_OWNED(json_t) *choice =
        key_length > 0 ? json_pack("{s%O}", key, key_length, value) : json_incref(value);
    if (!choice)
        return FM_REFUSE(error, "the key is not UTF-8");

    for (size_t i = 0; i < json_array_size(axis); i++)
        if (json_equal(json_array_get(axis, i), choice))
            return FM_REFUSE(error, "value %zu is the same as value %zu", json_array_size(axis) + 1,
                             i + 1);
    return json_array_append(axis, choice) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status parse_axis(json_t *axis, const char *text, fm_error *error)
{
    const bool keyed = *text != '{';
    const size_t key_length = keyed ? strcspn(text, "=") : 0;
    if (keyed && (key_length == 0 || !text[key_length]))
        return FM_REFUSE(error, "expected KEY=VALUES, such as lr.base=0.01,0.1");

    for (const char *at = text + key_length + keyed;; at++) {
        const size_t length = value_length(at);
        FM_OWNED(json_t) *value = NULL;
        FM_TRY(parse_value(&value, at, length, error));
        FM_TRY(add_choice(axis, text, key_length, value, error));

        at += length;
        if (!*at)
            return FM_OK;
    }
}

static fm_status refuse_size(fm_error *error)
{
    return FM_REFUSE(error, "a sweep has at most %s; split it up",
                     fm_text_amount(FM_MOST_POINTS, "run").text);
}

static fm_status parse_seeds(json_t *axis, const char *text, fm_error *error)
{
    FM_OWNED(fm_buffer) buffer = {0};
    FM_TRY(fm_ranges_parse(&buffer, text, error));

    const fm_range *ranges = buffer.data;
    for (size_t i = 0; i < buffer.size / sizeof *ranges; i++) {
        for (size_t j = 0; j < i; j++)
            if (ranges[j].first <= ranges[i].last && ranges[i].first <= ranges[j].last)
                return FM_REFUSE(error, "seed %zu is there twice",
                                 fm_max(ranges[i].first, ranges[j].first));
        if (ranges[i].last - ranges[i].first + json_array_size(axis) >= FM_MOST_POINTS)
            return refuse_size(error);

        for (size_t seed = ranges[i].first; seed <= ranges[i].last; seed++)
            if (json_array_append_new(axis, json_pack("{sI}", "seed", (json_int_t)seed)) != 0)
                return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static fm_status add_point(json_t *points, json_t *before, json_t *choice, fm_error *error)
{
    for (void *at = json_object_iter(choice); at; at = json_object_iter_next(choice, at))
        if (json_object_get(before, json_object_iter_key(at)))
            return FM_REFUSE(error, "%s is varied twice; give all its values at once",
                             json_object_iter_key(at));

    FM_OWNED(json_t) *point = json_copy(before);
    if (json_object_update(point, choice) != 0 || json_array_append(points, point) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

typedef fm_status axis_parser(json_t *axis, const char *text, fm_error *error);

/* Replaces each point by one for each choice on the axis. */
static fm_status add_axis(json_t **points, axis_parser *parse, const char *text, fm_error *error)
{
    FM_OWNED(json_t) *axis = json_array();
    FM_TRY(parse(axis, text, error));
    if (fm_multiply(json_array_size(*points), json_array_size(axis)) > FM_MOST_POINTS)
        return refuse_size(error);

    FM_OWNED(json_t) *before = FM_MOVE(*points);
    *points = json_array();
    for (size_t i = 0; i < json_array_size(before); i++)
        for (size_t j = 0; j < json_array_size(axis); j++)
            FM_TRY(add_point(*points, json_array_get(before, i), json_array_get(axis, j), error));
    return FM_OK;
}

fm_status fm_grid_expand(json_t **points, const fm_arguments *arguments, fm_error *error)
{
    if (!arguments->seeds && arguments->vary.count == 0)
        return FM_REFUSE(error, "give --vary KEY=VALUES, --seeds SEEDS, or both");

    FM_OWNED(json_t) *grid = json_pack("[{}]");
    if (!grid)
        return FM_FAIL(error, "out of memory");
    if (arguments->seeds)
        FM_TRY_IN(add_axis(&grid, parse_seeds, arguments->seeds, error), error, "--seeds");

    const char *const *texts = arguments->vary.items;
    for (size_t i = 0; i < arguments->vary.count; i++)
        FM_TRY_IN(add_axis(&grid, parse_axis, texts[i], error), error, "--vary %.80s", texts[i]);

    *points = FM_MOVE(grid);
    return FM_OK;
}

fm_status fm_grid_assignments(fm_list *out, json_t *point, fm_list fixed, fm_arena *arena,
                              fm_error *error)
{
    const char **items;
    FM_TRY(FM_ARENA_NEW(items, fixed.count + json_object_size(point), arena, error));
    *out = (fm_list){0, items};
    for (size_t i = 0; i < fixed.count; i++)
        items[out->count++] = ((const char *const *)fixed.items)[i];

    for (void *at = json_object_iter(point); at; at = json_object_iter_next(point, at)) {
        FM_OWNED(fm_buffer) text = {0};
        fm_buffer_print(&text, "%s=", json_object_iter_key(at));
        fm_json_print(&text, json_object_iter_value(at));
        FM_TRY(fm_buffer_check(&text, error));

        FM_TRY(fm_arena_copy_text(&items[out->count++], arena, fm_buffer_text(&text), error));
    }
    return FM_OK;
}

void fm_grid_describe(fm_buffer *out, json_t *point)
{
    const char *joint = "";
    for (void *at = json_object_iter(point); at; at = json_object_iter_next(point, at)) {
        const json_t *value = json_object_iter_value(at);
        fm_buffer_print(out, "%s%s=", joint, json_object_iter_key(at));
        if (json_is_string(value))
            fm_buffer_print(out, "%s", json_string_value(value));
        else
            fm_json_print(out, value);
        joint = " ";
    }
}
