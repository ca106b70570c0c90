#include "data/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* Whether `mark` stands where it would in a whole number from 1,000 to 999,999. */
static bool may_group_thousands(const char *text, char mark)
{
    text += strspn(text, "+-");
    const size_t before = strspn(text, DIGITS);
    if (before < 1 || before > 3 || text[0] == '0' || text[before] != mark)
        return false;

    const char *after = text + before + 1;
    return strspn(after, DIGITS) == 3 && after[3] == '\0';
}

static bool parse(double *number, const char *text)
{
    /* By itself, strtod would also take "nan", "inf" and hexadecimal. */
    fm_phrase copy;
    const size_t length = strlen(text);
    if (length == 0 || length >= sizeof copy.text || strspn(text, "0123456789+-.,eE") != length)
        return false;

    memcpy(copy.text, text, length + 1);
    char *comma = strchr(copy.text, ',');
    if (comma)
        *comma = '.';

    char *end;
    *number = strtod(copy.text, &end);
    return *end == '\0' && isfinite(*number);
}

fm_status fm_decimal_read(double *number, fm_decimals *seen, const char *text, fm_error *error)
{
    if (!parse(number, text))
        return FM_REFUSE(error, "expected a plain number, such as 1200 or 0.5, not \"%.60s\"",
                         text);
    if (may_group_thousands(text, ','))
        return FM_REFUSE(error,
                         "the comma in \"%s\" may mark decimals or thousands; write %.3f or %.0f",
                         text, *number, *number * 1000);

    if (!*seen->with_comma.text && strchr(text, ','))
        seen->with_comma = fm_phrase_of("%s", text);
    if (!*seen->with_thousands.text && may_group_thousands(text, '.'))
        seen->with_thousands = fm_phrase_of("%s", text);

    if (*seen->with_comma.text && *seen->with_thousands.text)
        return FM_REFUSE(error,
                         "\"%s\" has a decimal comma, so the point in \"%s\" may mark thousands; "
                         "use one decimal mark throughout, and none for thousands",
                         seen->with_comma.text, seen->with_thousands.text);
    return FM_OK;
}
