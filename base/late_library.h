/*
 * Shared libraries that are loaded when they are first needed. Linked, those for downloads and
 * pictures would cost every process several megabytes, also a node that uses none of them.
 */
#ifndef FM_BASE_LATE_LIBRARY_H
#define FM_BASE_LATE_LIBRARY_H

#include "base/error.h"

#include <stdbool.h>

typedef struct fm_late_function {
    const char *name;
    void *pointer; /* to the function pointer that receives it */
} fm_late_function;

typedef struct fm_late_library {
    const char *file;
    const char *package;               /* Debian's */
    const fm_late_function *functions; /* ends with {0} */
    bool (*start)(void);               /* optional; called once */
    bool loaded;
} fm_late_library;

/*
 * Defines `library`, and a struct `late` with a pointer for each function, of the type that the
 * library's header declares. `LIST(F)` must be `F(one_function) F(another)`.
 */
#define FM_LATE_LIBRARY(file, package, LIST, start)                            \
    static struct {                                                            \
        LIST(FM_LATE_MEMBER)                                                   \
    } late;                                                                    \
    static const fm_late_function late_functions[] = {LIST(FM_LATE_ENTRY){0}}; \
    static fm_late_library library = {file, package, late_functions, start, false}

#define FM_LATE_MEMBER(name) __typeof__(name) *(name);
#define FM_LATE_ENTRY(name) {#name, &late.name},

/* Any thread may call it, and at any time. A library is never unloaded. */
FM_CHECKED fm_status fm_late_library_load(fm_late_library *library, fm_error *error);

#endif
