/* Algorithms from shared objects. Only the user names one: never an experiment, nor a peer. */
#include "algorithms/plugin.h"

#include "algorithms/algorithm.h"
#include "algorithms/vetting.h"
#include "base/build.h"
#include "base/file.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

static const char MARK[] = ", plugin ";
static const size_t LARGEST_FILE = 1 << 30;

static fm_status add(const fm_plugin *plugin, fm_digest digest, fm_error *error)
{
    if (!plugin)
        return FM_REFUSE(error, "it has no entry; end its source with FM_PLUGIN(the_algorithm);");
    if (plugin->version == 0 || plugin->version > FM_PLUGIN_VERSION)
        return FM_REFUSE(
            error,
            "it was built for version %u of the interface, and this fedmeme knows 1 to %d; "
            "upgrade fedmeme, or build it again with this one's headers",
            plugin->version, FM_PLUGIN_VERSION);

    FM_TRY(fm_vet_algorithm(plugin->algorithm, error));
    return fm_algorithm_enter(plugin->algorithm, digest, error);
}

fm_status fm_plugin_add(const fm_plugin *plugin, fm_error *error)
{
    return add(plugin, (fm_digest){0}, error);
}

/* dlopen would map what is not there, and die of it. The table of sections comes last. */
static bool is_cut_short(fm_bytes contents)
{
    const Elf64_Ehdr *head = contents.data;
    return contents.size >= sizeof *head && memcmp(head->e_ident, ELFMAG, SELFMAG) == 0 &&
           head->e_ident[EI_CLASS] == ELFCLASS64 &&
           head->e_shoff + (size_t)head->e_shnum * head->e_shentsize > contents.size;
}

static fm_status load(const char *path, fm_bytes contents, fm_error *error)
{
    fm_digest digest;
    FM_TRY(fm_hash(&digest, &contents, 1, error));
    if (is_cut_short(contents))
        return FM_REFUSE(error, "the file is cut short; copy or build it again");

    /* A bare name would be looked for among the system's libraries. */
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "%s%s", strchr(path, '/') ? "" : "./", path);
    FM_TRY(fm_buffer_check(&file, error));

    void *library = dlopen(file.data, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FM_REFUSE(error,
                         "it does not load (%s); build it with cc -shared -fPIC, and with the "
                         "libraries that it calls",
                         dlerror());

    const fm_status status = add(dlsym(library, "fm_plugin_entry"), digest, error);
    if (status != FM_OK)
        dlclose(library);
    return status;
}

fm_status fm_plugin_load(const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) contents = {0};
    FM_TRY_IN(fm_file_read(&contents, path, LARGEST_FILE, error), error, "the plugin");
    FM_TRY_IN(load(path, fm_buffer_bytes(&contents), error), error, "the plugin %s", path);
    return FM_OK;
}

fm_build_fact fm_plugin_build_fact(const fm_experiment *experiment)
{
    const fm_digest digest = fm_algorithm_plugin(experiment);
    fm_build_fact fact;
    snprintf(fact.text, sizeof fact.text, "%.160s%s%s", fm_build, *digest.hex ? MARK : "",
             digest.hex);
    return fact;
}

static const char *plugin_in(const char *fact)
{
    const char *mark = strstr(fact, MARK);
    return mark ? mark : "";
}

bool fm_plugin_differs(const char *fact, const char *other)
{
    return strcmp(plugin_in(fact), plugin_in(other)) != 0;
}
