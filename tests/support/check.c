#include "tests/support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

fm_error check_error;

void check_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);

    print_error("\n");
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    if (!text || !strstr(text, words))
        check_fail(file, line, "\"%s\" is not in \"%s\"", words, text ? text : "(null)");
}

void check_near(double got, double wanted, double tolerance, const char *file, int line)
{
    if (!(fabs(got - wanted) <= tolerance))
        check_fail(file, line, "%.10g is not within %g of %.10g", got, tolerance, wanted);
}
