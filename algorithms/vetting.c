#include "algorithms/vetting.h"

#include "base/options.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_NAME = 40,
    DEEPEST = 8,
};

typedef struct field_type {
    const fm_type *type;
    const char *in_c;
    size_t size; /* 0 for a struct of the plugin's own */
} field_type;

static const field_type field_types[] = {
    {&fm_type_flag, "bool", sizeof(bool)},       {&fm_type_count, "size_t", sizeof(size_t)},
    {&fm_type_real, "double", sizeof(double)},   {&fm_type_text, "const char *", sizeof(char *)},
    {&fm_type_choice, "enum", sizeof(unsigned)}, {&fm_type_group, "struct", 0},
    {&fm_type_list, "fm_list", sizeof(fm_list)}, {&fm_type_ramp, "fm_ramp", sizeof(fm_ramp)},
};

static fm_status vet_table(const fm_option *options, size_t room, size_t depth, fm_error *error);

static bool is_name(const char *name)
{
    return name && *name >= 'a' && strlen(name) <= LONGEST_NAME &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* Jansson takes only UTF-8. */
static bool is_text(const char *text)
{
    FM_OWNED(json_t) *string = json_string(text);
    return string != NULL;
}

/* A later release would take anything else there for one of its new members. */
static bool is_blank(const void *const *reserved, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (reserved[i])
            return false;
    return true;
}

static fm_status vet_field(const fm_option *option, size_t room, fm_error *error)
{
    const field_type *field = field_types;
    while (field->type != option->type)
        if (++field == field_types + FM_COUNT(field_types))
            return FM_REFUSE(error, "it has no type; start it with FM_OPTION");

    if (field->size > 0 && option->size > 0 && option->size != field->size)
        return FM_REFUSE(error, "its field has %zu bytes; declare it as %s", option->size,
                         field->in_c);
    if (option->offset > room || fm_max(field->size, option->size) > room - option->offset)
        return FM_REFUSE(error,
                         "its field lies outside the %zu bytes of its struct; set settings_size, "
                         "or in a list item_size, to the struct's size",
                         room);
    return FM_OK;
}

static fm_status vet_range(const fm_option *option, fm_error *error)
{
    if (!(isfinite(option->min) && isfinite(option->max) && option->min < option->max))
        return FM_REFUSE(error, "it needs a finite range, with min below max");
    if (option->type == &fm_type_count && (option->min < 0 || option->max > 0x1p53))
        return FM_REFUSE(error, "the range of a count must lie within 0 to 2^53");
    return FM_OK;
}

static bool has_choices(const fm_option *option)
{
    size_t count = 0;
    for (; option->choices && option->choices[count]; count++)
        if (!is_text(option->choices[count]))
            return false;
    return count > 0;
}

/* An entry of a table, or a list's item. `room` is the size of the struct that it is part of. */
static fm_status vet_value(const fm_option *option, size_t room, size_t depth, fm_error *error)
{
    const fm_type *type = option->type;
    FM_TRY(vet_field(option, room, error));
    if (depth > DEEPEST)
        return FM_REFUSE(error, "options may nest only %d deep", DEEPEST);
    if (!is_blank(option->reserved, FM_COUNT(option->reserved)))
        return FM_REFUSE(error, "it must leave `reserved` zero");
    if (has_choices(option) != (type == &fm_type_choice))
        return FM_REFUSE(error, "a choice needs `choices` in UTF-8, and no other type takes them");
    if ((option->members != NULL) != (type == &fm_type_group))
        return FM_REFUSE(error, "a group needs `members`, and no other type takes them");
    if ((option->item != NULL) != (type == &fm_type_list))
        return FM_REFUSE(error, "a list needs an `item`, and no other type takes one");

    if (option->members)
        return vet_table(option->members, option->size ? option->size : room - option->offset,
                         depth + 1, error);
    if (option->item)
        FM_TRY_IN(vet_value(option->item, option->item_size, depth + 1, error), error, "its item");
    return type == &fm_type_count || type == &fm_type_real ? vet_range(option, error) : FM_OK;
}

static fm_status vet_default(const fm_option *option, size_t room, fm_error *error)
{
    FM_OWNED(fm_arena) arena = {0};
    fm_reading reading = {.arena = &arena, .error = error};
    char *settings;
    FM_TRY(FM_ARENA_NEW(settings, room, &arena, error));

    const fm_option alone[] = {*option, {0}};
    FM_TRY_IN(fm_options_fill(settings, alone, &reading), error, "its default, read as JSON");
    return FM_OK;
}

static fm_status vet_option(const fm_option *option, const fm_option *table, size_t room,
                            size_t depth, fm_error *error)
{
    if (!is_name(option->name) || (depth == 0 && strcmp(option->name, "kind") == 0))
        return FM_REFUSE(error,
                         "it needs a name of up to %d lower-case letters, digits and _, that "
                         "starts with a letter and is not \"kind\"",
                         LONGEST_NAME);
    for (const fm_option *other = table; other < option; other++)
        if (strcmp(other->name, option->name) == 0)
            return FM_REFUSE(error, "it is in the table twice");
    if (!is_text(option->help) && (option->help || option->type != &fm_type_group))
        return FM_REFUSE(error, "it needs a help text in UTF-8");

    FM_TRY(vet_value(option, room, depth, error));
    return vet_default(option, room, error);
}

static fm_status vet_table(const fm_option *options, size_t room, size_t depth, fm_error *error)
{
    for (const fm_option *option = options; option && option->name; option++)
        FM_TRY_IN(vet_option(option, options, room, depth, error), error, "the option %.60s",
                  option->name);
    return FM_OK;
}

fm_status fm_vet_algorithm(const fm_algorithm *algorithm, fm_error *error)
{
    if (!algorithm || !is_name(algorithm->kind.name))
        return FM_REFUSE(error,
                         "an algorithm needs a name of up to %d lower-case letters, digits and _, "
                         "that starts with a letter",
                         LONGEST_NAME);

    const fm_kind *kind = &algorithm->kind;
    if (!is_text(kind->help) || !algorithm->plan)
        return FM_REFUSE(error, "%s needs a help text in UTF-8, and a plan", kind->name);
    if (!is_blank(kind->reserved, FM_COUNT(kind->reserved)) ||
        !is_blank(algorithm->reserved, FM_COUNT(algorithm->reserved)))
        return FM_REFUSE(error, "%s must leave `reserved` zero", kind->name);

    FM_TRY_IN(vet_table(kind->options, kind->settings_size, 0, error), error, "%s", kind->name);
    return FM_OK;
}
