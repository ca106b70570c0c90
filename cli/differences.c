#include "cli/differences.h"

#include <string.h>

/* What each config has at one path: NULL where the path does not apply to it. */
typedef struct place {
    const char *path;
    size_t count;
    json_t **values;
} place;

static fm_status compare(json_t *found, place here, fm_error *error);

static bool all_equal(place here)
{
    const json_t *first = NULL;
    for (size_t i = 0; i < here.count; i++) {
        first = first ? first : here.values[i];
        if (here.values[i] && !json_equal(first, here.values[i]))
            return false;
    }
    return true;
}

static bool has_kind(const json_t *value)
{
    return *fm_json_string(value, "kind") != '\0';
}

/* All are objects; and all have a kind, or none has. */
static bool all_alike(place here)
{
    size_t plain = 0;
    size_t kinds = 0;
    for (size_t i = 0; i < here.count; i++) {
        if (here.values[i] && !json_is_object(here.values[i]))
            return false;
        kinds += has_kind(here.values[i]);
        plain += here.values[i] && !has_kind(here.values[i]);
    }
    return plain == 0 || kinds == 0;
}

/* Their length, if all are equally long lists of objects, such as layers; otherwise 0. */
static size_t common_length(place here)
{
    size_t length = 0;
    for (size_t i = 0; i < here.count; i++) {
        const json_t *list = here.values[i];
        if (!list)
            continue;
        if (!json_is_object(json_array_get(list, 0)) ||
            (length > 0 && json_array_size(list) != length))
            return 0;
        length = json_array_size(list);
    }
    return length;
}

/* A kind leaves out the options that are unset, so there null is told by another of that kind. */
static json_t *member_of(place here, const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    const char *kind = fm_json_string(object, "kind");
    for (size_t i = 0; *kind && !member && i < here.count; i++)
        if (json_object_get(here.values[i], key) &&
            strcmp(kind, fm_json_string(here.values[i], "kind")) == 0)
            member = json_null();
    return member;
}

/* Into a member, or without a `key`, into an item. A kind goes by the path of its object. */
static fm_status descend(json_t *found, place here, const char *key, size_t item, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    fm_buffer_print(&path, "%s", here.path);
    if (!key)
        fm_buffer_print(&path, ".%zu", item);
    else if (strcmp(key, "kind") != 0)
        fm_buffer_print(&path, "%s%s", *here.path ? "." : "", key);
    FM_TRY(fm_buffer_check(&path, error));

    FM_OWNED_MEMORY json_t **values = NULL;
    FM_TRY(FM_NEW(values, here.count, error));
    for (size_t i = 0; i < here.count; i++)
        values[i] =
            key ? member_of(here, here.values[i], key) : json_array_get(here.values[i], item);
    return compare(found, (place){fm_buffer_text(&path), here.count, values}, error);
}

static fm_status compare_members(json_t *found, place here, fm_error *error)
{
    FM_OWNED(json_t) *keys = json_object();
    for (size_t i = 0; i < here.count; i++)
        if (here.values[i] && json_object_update_missing(keys, here.values[i]) != 0)
            return FM_FAIL(error, "out of memory");

    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        FM_TRY(descend(found, here, json_object_iter_key(at), 0, error));
    return FM_OK;
}

/* Each is told whole. But a kind goes by its name, and by how it differs from the other kinds. */
static fm_status compare_unlike(json_t *found, place here, fm_error *error)
{
    FM_OWNED_MEMORY json_t **kinds = NULL;
    FM_TRY(FM_NEW(kinds, here.count, error));
    for (size_t i = 0; i < here.count; i++) {
        json_t *value = here.values[i] ? here.values[i] : json_null();
        kinds[i] = has_kind(value) ? value : NULL;
        json_t *settings = json_array_get(found, i);
        if (!json_object_get(settings, here.path) &&
            json_object_set(settings, here.path,
                            kinds[i] ? json_object_get(value, "kind") : value) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return compare(found, (place){here.path, here.count, kinds}, error);
}

static fm_status compare(json_t *found, place here, fm_error *error)
{
    if (all_equal(here))
        return FM_OK;
    if (all_alike(here))
        return compare_members(found, here, error);

    const size_t length = common_length(here);
    for (size_t item = 0; item < length; item++)
        FM_TRY(descend(found, here, NULL, item, error));
    if (length > 0)
        return FM_OK;

    return compare_unlike(found, here, error);
}

fm_status fm_differences_find(json_t **out, const json_t *configs, fm_error *error)
{
    const size_t count = json_array_size(configs);
    FM_OWNED(json_t) *found = json_array();
    FM_OWNED_MEMORY json_t **values = NULL;
    FM_TRY(FM_NEW(values, count, error));
    for (size_t i = 0; i < count; i++) {
        values[i] = json_array_get(configs, i);
        if (json_array_append_new(found, json_object()) != 0)
            return FM_FAIL(error, "out of memory");
    }

    FM_TRY(compare(found, (place){"", count, values}, error));
    *out = FM_MOVE(found);
    return FM_OK;
}
