#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void fm_log_write(fm_log log, fm_log_level level, const char *event, const char *peer,
                  const char *format, ...)
{
    if (!log.write)
        return;

    char message[sizeof(fm_error) + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    log.write(log.context, &(fm_log_entry){level, event, peer && *peer ? peer : NULL, message});
}
