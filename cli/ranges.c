#include "cli/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char SEPARATORS[] = ", \n";

/* Moves `*at` past the number. */
static bool take_number(size_t *number, const char **at)
{
    if (!isdigit((unsigned char)**at))
        return false;

    char *end;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return *number <= INT64_MAX;
}

static bool take_range(fm_range *range, const char **at)
{
    if (!take_number(&range->first, at))
        return false;

    range->last = range->first;
    if (**at == '-') {
        ++*at;
        if (!take_number(&range->last, at))
            return false;
    }
    return range->first <= range->last && (!**at || strchr(SEPARATORS, **at));
}

fm_status fm_ranges_parse(fm_buffer *ranges, const char *text, fm_error *error)
{
    const char *at = text;
    do {
        fm_range range;
        if (!take_range(&range, &at))
            return FM_REFUSE(
                error, "expected numbers or rising ranges, such as 1,3,5-9, not \"%s\"", text);
        fm_buffer_append(ranges, &range, sizeof range);
        at += strspn(at, SEPARATORS);
    } while (*at);
    return fm_buffer_check(ranges, error);
}

void fm_ranges_print(fm_buffer *out, const size_t *numbers, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;

        fm_buffer_print(out, "%s%zu", first > 0 ? "," : "", numbers[first]);
        if (last > first)
            fm_buffer_print(out, "-%zu", numbers[last]);
    }
}
