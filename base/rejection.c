#include "base/rejection.h"

#include <stdarg.h>
#include <stdio.h>

void fm_reject(fm_rejection *rejection, const char *tensor, const char *format, ...)
{
    snprintf(rejection->tensor, sizeof rejection->tensor, "%s", tensor);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rejection->reason, sizeof rejection->reason, format, arguments);
    va_end(arguments);
}
