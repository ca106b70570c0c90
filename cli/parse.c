#include "cli/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

fm_status fm_parse_switch(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    *(bool *)target = true;
    return text ? FM_REFUSE(error, "it takes no value") : FM_OK;
}

fm_status fm_parse_text(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    *(const char **)target = text;
    return *text ? FM_OK : FM_REFUSE(error, "%s is empty", flag->value);
}

fm_status fm_parse_target(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    if (strcmp(text, "-") == 0)
        return FM_REFUSE(error, "this cannot go to standard output; give a path");
    return fm_parse_text(flag, target, text, error);
}

fm_status fm_parse_outlet(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    *(const char **)target = NULL;
    return strcmp(text, "-") == 0 ? FM_OK : fm_parse_text(flag, target, text, error);
}

fm_status fm_parse_another(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    fm_list *list = target;
    return fm_parse_text(flag, (const char **)list->items + list->count++, text, error);
}

fm_status fm_parse_count(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    char *end;
    const size_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || count < flag->min || count > flag->max)
        return FM_REFUSE(error, "expected a whole number from %zu to %s, not \"%s\"", flag->min,
                         fm_text_count(flag->max).text, text);
    *(size_t *)target = count;
    return FM_OK;
}

fm_status fm_parse_interval(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    char *end;
    const double seconds = strtod(text, &end);
    if (strcmp(text, "auto") == 0)
        *(double *)target = -1;
    else if (isdigit((unsigned char)*text) && !*end)
        *(double *)target = seconds;
    else
        return FM_REFUSE(error, "expected a number of seconds or \"auto\", not \"%s\"", text);
    return FM_OK;
}

fm_status fm_parse_size(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    static const char units[] = "KMGT";

    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    end += toupper((unsigned char)*end) == 'B';

    if (!isdigit((unsigned char)*text) || *end || bytes < 1 || bytes > 0x1p60)
        return FM_REFUSE(error, "expected a size such as 512M or 4G, not \"%s\"", text);
    *(size_t *)target = (size_t)bytes;
    return FM_OK;
}

fm_status fm_parse_shape(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    return fm_shape_parse(target, text, error);
}

fm_status fm_parse_seconds(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    char *end;
    const double seconds = strtod(text, &end);
    if (!isdigit((unsigned char)*text) || *end || seconds < 0.1 || seconds > 1e9)
        return FM_REFUSE(error, "expected a number of seconds, 0.1 or more, not \"%s\"", text);
    *(double *)target = seconds;
    return FM_OK;
}

fm_status fm_flag_choose(size_t *place, const fm_flag *flag, const char *text, const char *noun,
                         fm_error *error)
{
    fm_guess guess = {.given = text};
    for (*place = 0; flag->choices[*place]; (*place)++) {
        if (strcmp(flag->choices[*place], text) == 0)
            return FM_OK;
        fm_guess_offer(&guess, flag->choices[*place]);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, noun);
}

fm_status fm_parse_log(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    size_t place;
    FM_TRY(fm_flag_choose(&place, flag, text, "format", error));
    *(bool *)target = strcmp(text, "json") == 0;
    return FM_OK;
}
