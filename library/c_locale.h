/* The readers expect the C locale, and a program that uses the library may have set another. */
#ifndef FM_LIBRARY_C_LOCALE_H
#define FM_LIBRARY_C_LOCALE_H

#include "base/memory.h"

#include <locale.h>

typedef struct fm_c_locale {
    locale_t before;
} fm_c_locale;

/* For this thread, until the end of the scope. */
#define FM_IN_C_LOCALE() \
    __attribute__((unused)) FM_OWNED(fm_c_locale) c_locale = {uselocale(newlocale(0, "C", NULL))}

static inline void fm_c_locale_cleanup(fm_c_locale *scope)
{
    locale_t own = uselocale(scope->before);
    if (own != scope->before)
        freelocale(own);
}

#endif
