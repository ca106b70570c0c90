#include "base/late_library.h"

#include "base/thread.h"

#include <dlfcn.h>
#include <string.h>

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static bool find_functions(const fm_late_function *function, void *handle)
{
    for (; function->name; function++) {
        void *symbol = dlsym(handle, function->name);
        if (!symbol)
            return false;
        memcpy(function->pointer, &symbol, sizeof symbol);
    }
    return true;
}

fm_status fm_late_library_load(fm_late_library *library, fm_error *error)
{
    FM_LOCK(&loading);
    if (library->loaded)
        return FM_OK;

    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle || !find_functions(library->functions, handle))
        return FM_FAIL(error, "cannot load %s: %s; on Debian, install %s", library->file, dlerror(),
                       library->package);
    if (library->start && !library->start())
        return FM_FAIL(error, "%s could not start", library->file);

    library->loaded = true;
    return FM_OK;
}
