#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fm_error_set(fm_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void fm_error_prefix(fm_error *error, const char *format, ...)
{
    const fm_error cause = *error;
    char prefix[sizeof error->message / 2];

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);

    fm_error_set(error, "%s: %s", prefix, cause.message);
}

void fm_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "fedmeme: bug at %s:%d: expected %s\n", file, line, condition);
    abort();
}
