/* Walking option tables, and the types that hold other values: groups, parts and lists. */
#include "base/options.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum {
    DEEPEST = 32,
    LONGEST_QUOTE = 60,
};

static const fm_option NO_OPTIONS[] = {{0}};

fm_status fm_option_refuse(const fm_option *option, fm_reading *reading, json_t *value)
{
    FM_OWNED(fm_buffer) allowed = {0};
    FM_OWNED(fm_buffer) given = {0};
    option->type->describe(option, &allowed);
    fm_json_print(&given, value);

    return FM_REFUSE(reading->error, "expected %s, not %.*s%s", fm_buffer_text(&allowed),
                     LONGEST_QUOTE, fm_buffer_text(&given),
                     given.size > LONGEST_QUOTE ? "..." : "");
}

/* Extends the path by `key`, and returns the length to cut it back to. */
static size_t enter(fm_reading *reading, const char *key)
{
    const size_t length = strlen(reading->path);
    snprintf(reading->path + length, sizeof reading->path - length, "%s%s", length ? "." : "", key);
    return length;
}

static fm_status read_at(const char *key, const fm_option *option, fm_reading *reading,
                         json_t *value, void *target)
{
    const size_t length = enter(reading, key);
    if (++reading->depth > DEEPEST)
        return FM_REFUSE(reading->error, "values nest more than %d deep", DEEPEST);

    FM_TRY(option->type->read(option, reading, value, target));

    reading->depth--;
    reading->path[length] = '\0';
    return FM_OK;
}

fm_status fm_options_fill(void *target, const fm_option *options, fm_reading *reading)
{
    for (const fm_option *option = options; option->name; option++) {
        void *field = (char *)target + option->offset;
        if (option->type == &fm_type_group)
            FM_TRY(fm_options_fill(field, option->members, reading));

        if (option->fallback) {
            FM_OWNED(json_t) *value = NULL;
            FM_TRY(fm_json_parse_text(&value, option->fallback, reading->error));
            FM_TRY(read_at(option->name, option, reading, value, field));
        }
    }
    return FM_OK;
}

static fm_status check_key(const fm_option *options, const char *key, fm_reading *reading)
{
    for (const fm_option *option = options; option->name; option++)
        if (strcmp(option->name, key) == 0)
            return FM_OK;

    enter(reading, key);
    return fm_options_refuse_key(options, key, reading);
}

static fm_status check_keys(const fm_option *options, json_t *object, fm_reading *reading)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        FM_TRY(check_key(options, json_object_iter_key(at), reading));
    return FM_OK;
}

/* Names the innermost key that must be given, which tells more than its group's name. */
static fm_status refuse_missing(const fm_option *option, fm_reading *reading)
{
    enter(reading, option->name);
    for (const fm_option *member = option->members; member && member->name; member++)
        if (member->required)
            return refuse_missing(member, reading);
    return FM_REFUSE(reading->error, "this key is required: %s", option->help);
}

fm_status fm_options_apply(void *target, const fm_option *options, json_t *object,
                           fm_reading *reading)
{
    FM_TRY(check_keys(options, object, reading));
    for (const fm_option *option = options; option->name; option++) {
        json_t *value = json_object_get(object, option->name);
        if (value && !json_is_null(value))
            FM_TRY(read_at(option->name, option, reading, value, (char *)target + option->offset));
        else if (option->required)
            return refuse_missing(option, reading);
    }
    return FM_OK;
}

fm_status fm_options_read(void *target, const fm_option *options, json_t *object,
                          fm_reading *reading)
{
    if (!json_is_object(object))
        return FM_REFUSE(reading->error, "expected a JSON object, in braces");

    reading->root = target;
    reading->options = options;
    FM_TRY(fm_options_fill(target, options, reading));
    FM_TRY_IN(fm_options_apply(target, options, object, reading), reading->error, "%s",
              reading->path);
    return FM_OK;
}

json_t *fm_options_write(const fm_option *options, const void *source)
{
    FM_OWNED(json_t) *object = json_object();
    for (const fm_option *option = options; option->name; option++) {
        json_t *value = option->type->write(option, (const char *)source + option->offset);
        if (json_object_set_new(object, option->name, value) != 0)
            return NULL;
    }
    return FM_MOVE(object);
}

static fm_status read_group(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    if (!json_is_object(value))
        return fm_option_refuse(option, reading, value);
    return fm_options_apply(target, option->members, value, reading);
}

static json_t *write_group(const fm_option *option, const void *source)
{
    return fm_options_write(option->members, source);
}

static void describe_group(const fm_option *option, fm_buffer *out)
{
    fm_buffer_print(out, "an object with the keys");
    for (const fm_option *member = option->members; member->name; member++)
        fm_buffer_print(out, "%s %s", member == option->members ? "" : ",", member->name);
}

const fm_type fm_type_group = {read_group, write_group, describe_group};

static const fm_option *options_of(const fm_kind *kind)
{
    return kind->options ? kind->options : NO_OPTIONS;
}

static fm_status find_kind(const fm_kind **found, const fm_family *family, const char *name,
                           fm_error *error)
{
    fm_guess guess = {.given = name};
    for (const fm_kind *const *kind = family->kinds; *kind; kind++) {
        if (strcmp((*kind)->name, name) == 0) {
            *found = *kind;
            return FM_OK;
        }
        fm_guess_offer(&guess, (*kind)->name);
    }

    fm_guess_explain(&guess, family->noun, error);
    if (family->hint)
        family->hint(name, error);
    return FM_INVALID;
}

/* A stray key is often left over from the kind that stood there before. */
static fm_status check_keys_of_kind(const fm_kind *kind, json_t *object, fm_reading *reading)
{
    if (check_keys(options_of(kind), object, reading) == FM_OK)
        return FM_OK;

    const fm_error cause = *reading->error;
    return FM_REFUSE(reading->error, "%s; the kind is %s, and its bare name gives its defaults",
                     cause.message, kind->name);
}

/* A plugin's check may refuse without saying why. */
static fm_status check_together(const fm_part *part, fm_error *error)
{
    fm_error cause = {"its settings do not go together"};
    const fm_status status = part->kind->check ? part->kind->check(part->settings, &cause) : FM_OK;
    if (status != FM_OK)
        *error = cause;
    return status;
}

static fm_status read_part(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    fm_part *part = target;
    const fm_part before = *part;
    json_t *name = json_is_object(value) ? json_object_get(value, "kind") : value;

    if (name ? !json_is_string(name) : !before.kind)
        return fm_option_refuse(option, reading, value);
    if (name)
        FM_TRY(find_kind(&part->kind, fm_option_family(option), json_string_value(name),
                         reading->error));

    /* Always new settings: the old ones may be shared with the struct that this one overrides. */
    part->settings = fm_arena_alloc(reading->arena, 1, part->kind->settings_size, reading->error);
    FM_OWNED(json_t) *rest = json_is_object(value) ? json_copy(value) : json_object();
    if (!part->settings || !rest)
        return FM_FAIL(reading->error, "out of memory");

    if (name)
        FM_TRY(fm_options_fill(part->settings, options_of(part->kind), reading));
    else
        memcpy(part->settings, before.settings, part->kind->settings_size);

    json_object_del(rest, "kind");
    FM_TRY(check_keys_of_kind(part->kind, rest, reading));
    FM_TRY(fm_options_apply(part->settings, options_of(part->kind), rest, reading));
    return check_together(part, reading->error);
}

static json_t *write_part(const fm_option *option, const void *source)
{
    (void)option;
    const fm_part *part = source;
    if (!part->kind)
        return json_null();

    FM_OWNED(json_t) *object = json_pack("{ss}", "kind", part->kind->name);
    FM_OWNED(json_t) *settings = fm_options_write(options_of(part->kind), part->settings);
    if (!settings)
        return NULL;

    for (const fm_option *member = options_of(part->kind); member->name; member++) {
        json_t *value = json_object_get(settings, member->name);
        if (!json_is_null(value) && json_object_set(object, member->name, value) != 0)
            return NULL;
    }
    return FM_MOVE(object);
}

static void describe_part(const fm_option *option, fm_buffer *out)
{
    fm_buffer_print(out, "a kind of %s (", fm_option_family(option)->noun);
    for (const fm_kind *const *kind = fm_option_family(option)->kinds; *kind; kind++)
        fm_buffer_print(out, "%s%s", (*kind)->name, kind[1] ? ", " : ")");
}

const fm_type fm_type_part = {read_part, write_part, describe_part};

static fm_status read_list(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    if (!json_is_array(value))
        return fm_option_refuse(option, reading, value);

    fm_list *list = target;
    list->count = json_array_size(value);
    list->items = fm_arena_alloc(reading->arena, list->count, option->item_size, reading->error);
    if (!list->items)
        return FM_FAILED;

    for (size_t i = 0; i < list->count; i++)
        FM_TRY(read_at(fm_phrase_of("%zu", i).text, option->item, reading, json_array_get(value, i),
                       (char *)list->items + i * option->item_size));
    return FM_OK;
}

static json_t *write_list(const fm_option *option, const void *source)
{
    const fm_list *list = source;

    FM_OWNED(json_t) *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const void *item = (const char *)list->items + i * option->item_size;
        if (json_array_append_new(array, option->item->type->write(option->item, item)) != 0)
            return NULL;
    }
    return FM_MOVE(array);
}

static void describe_list(const fm_option *option, fm_buffer *out)
{
    fm_buffer_print(out, "a list, each item ");
    option->item->type->describe(option->item, out);
}

const fm_type fm_type_list = {read_list, write_list, describe_list};
