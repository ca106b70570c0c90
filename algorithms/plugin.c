/* Algorithms from shared objects. Only the user names one: never an experiment, nor a peer. */
#include "base/bytes.h"

#include <fedmeme/algorithm.h>

#include <dlfcn.h>
#include <string.h>

static fm_status add_from(void *library, fm_error *error)
{
    const fm_plugin *plugin = dlsym(library, "fm_plugin_entry");
    if (!plugin)
        return FM_REFUSE(error, "it is no fedmeme plugin: it lacks FM_PLUGIN(...)");
    if (plugin->version != FM_PLUGIN_VERSION)
        return FM_REFUSE(error,
                         "it was built for version %u of the interface, and this is version %d; "
                         "build it again",
                         plugin->version, FM_PLUGIN_VERSION);
    if (plugin->algorithm->halves)
        return FM_REFUSE(error, "its algorithm must leave `halves` NULL");
    return fm_algorithm_add(plugin->algorithm, error);
}

fm_status fm_plugin_load(const char *path, fm_error *error)
{
    /* A bare name would be looked for among the system's libraries. */
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "%s%s", strchr(path, '/') ? "" : "./", path);
    FM_TRY(fm_buffer_check(&file, error));

    void *library = dlopen(file.data, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FM_REFUSE(error, "cannot load the plugin %s", dlerror());

    const fm_status status = add_from(library, error);
    if (status != FM_OK) {
        fm_error_prefix(error, "the plugin %s", path);
        dlclose(library);
    }
    return status;
}
