/* The option types that hold one value. */
#include "base/options.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static fm_status read_flag(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    if (!json_is_boolean(value))
        return fm_option_refuse(option, reading, value);
    *(bool *)target = json_is_true(value);
    return FM_OK;
}

static json_t *write_flag(const fm_option *option, const void *source)
{
    (void)option;
    return json_boolean(*(const bool *)source);
}

static void describe_flag(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "true or false");
}

const fm_type fm_type_flag = {read_flag, write_flag, describe_flag};

static fm_status read_maybe(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    if (!json_is_boolean(value))
        return fm_option_refuse(option, reading, value);
    *(unsigned *)target = json_is_true(value) ? 1 : 2;
    return FM_OK;
}

static json_t *write_maybe(const fm_option *option, const void *source)
{
    (void)option;
    const unsigned answer = *(const unsigned *)source;
    return answer ? json_boolean(answer == 1) : json_null();
}

const fm_type fm_type_maybe = {read_maybe, write_maybe, describe_flag};

bool fm_option_admits(const fm_option *option, double number)
{
    return (option->above_min ? number > option->min : number >= option->min) &&
           (option->below_max ? number < option->max : number <= option->max);
}

/* An option without a default is unset while it is zero, and zero must then be out of range. */
static bool is_unset(const fm_option *option, double number)
{
    return number == 0 && !fm_option_admits(option, number);
}

static fm_status read_count(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    const double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || !fm_option_admits(option, number))
        return fm_option_refuse(option, reading, value);
    *(size_t *)target = (size_t)number;
    return FM_OK;
}

static json_t *write_count(const fm_option *option, const void *source)
{
    const size_t count = *(const size_t *)source;
    return is_unset(option, (double)count) ? json_null() : json_integer((json_int_t)count);
}

static void describe_count(const fm_option *option, fm_buffer *out)
{
    fm_buffer_print(out, "a whole number from %s to %s", fm_text_count((size_t)option->min).text,
                    fm_text_count((size_t)option->max).text);
}

const fm_type fm_type_count = {read_count, write_count, describe_count};

static fm_status read_real(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    if (!json_is_number(value) || !fm_option_admits(option, json_number_value(value)))
        return fm_option_refuse(option, reading, value);
    *(double *)target = json_number_value(value);
    return FM_OK;
}

static json_t *write_real(const fm_option *option, const void *source)
{
    const double number = *(const double *)source;
    return is_unset(option, number) ? json_null() : json_real(number);
}

static void describe_real(const fm_option *option, fm_buffer *out)
{
    if (!option->above_min && !option->below_max)
        fm_buffer_print(out, "a number from %g to %g", option->min, option->max);
    else
        fm_buffer_print(out, "a number %s %g and %s %g", option->above_min ? "above" : "at least",
                        option->min, option->below_max ? "below" : "at most", option->max);
}

const fm_type fm_type_real = {read_real, write_real, describe_real};

static fm_status read_text(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    if (json_string_length(value) == 0)
        return fm_option_refuse(option, reading, value);
    return fm_arena_copy_text(target, reading->arena, json_string_value(value), reading->error);
}

static json_t *write_text(const fm_option *option, const void *source)
{
    (void)option;
    const char *text = *(const char *const *)source;
    return text ? json_string(text) : json_null();
}

static void describe_text(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a text in double quotes");
}

const fm_type fm_type_text = {read_text, write_text, describe_text};

static fm_status read_path(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    const char *path = json_string_value(value);
    if (reading->foreign)
        return FM_REFUSE(reading->error, "a peer may not name a file");
    if (!path || !*path || *path == '/' || !reading->folder)
        return read_text(option, reading, value, target);

    FM_OWNED(json_t) *joined = json_sprintf("%s/%s", reading->folder, path);
    if (!joined)
        return FM_REFUSE(reading->error, "the name of the folder %s is not UTF-8", reading->folder);
    return read_text(option, reading, joined, target);
}

static void describe_path(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a path");
}

const fm_type fm_type_path = {read_path, write_text, describe_path};

static fm_status read_choice(const fm_option *option, fm_reading *reading, json_t *value,
                             void *target)
{
    if (!json_is_string(value))
        return fm_option_refuse(option, reading, value);

    fm_guess guess = {.given = json_string_value(value)};
    for (unsigned i = 0; option->choices[i]; i++) {
        if (strcmp(option->choices[i], guess.given) == 0) {
            *(unsigned *)target = i + 1;
            return FM_OK;
        }
        fm_guess_offer(&guess, option->choices[i]);
    }
    return FM_REFUSE_UNKNOWN(reading->error, &guess, "choice");
}

static json_t *write_choice(const fm_option *option, const void *source)
{
    const unsigned choice = *(const unsigned *)source;
    return choice ? json_string(option->choices[choice - 1]) : json_null();
}

static void describe_choice(const fm_option *option, fm_buffer *out)
{
    for (const char *const *choice = option->choices; *choice; choice++) {
        const char *joint = choice == option->choices ? "" : choice[1] ? ", " : " or ";
        fm_buffer_print(out, "%s\"%s\"", joint, *choice);
    }
}

const fm_type fm_type_choice = {read_choice, write_choice, describe_choice};
