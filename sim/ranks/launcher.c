#include "sim/ranks/launcher.h"

#include "base/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char MODULE[] = "fedmeme-mpi.so";

size_t fm_launcher_ranks(void)
{
    /* Open MPI, MPICH and its kin, and srun. SLURM_NTASKS is set for a mere batch script too. */
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

    const char *wish = getenv("FEDMEME_MPI");
    if (wish && strcmp(wish, "0") == 0)
        return 1;

    for (size_t i = 0; i < FM_COUNT(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size)
            return fm_max(strtoul(size, NULL, 10), 1);
    }
    return 1;
}

static fm_status find_module(fm_buffer *path, fm_error *error)
{
    static const char *const places[] = {".", FM_MODULE_FOLDER};

    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return FM_FAIL(error, "cannot find %s, as /proc does not say where the program is", MODULE);
    FM_OWNED(fm_buffer) folder = {0};
    FM_TRY(fm_file_folder(&folder, program, error));

    for (size_t i = 0; i < FM_COUNT(places); i++) {
        fm_buffer_clear(path);
        fm_buffer_print(path, "%s/%s/%s", fm_buffer_text(&folder), places[i], MODULE);
        FM_TRY(fm_buffer_check(path, error));
        if (fm_file_exists(path->data))
            return FM_OK;
    }
    return FM_REFUSE(error,
                     "started as one of %zu ranks, but built without MPI: there is no %s in %s or "
                     "%s from there; install an MPI and build again, or run without the launcher",
                     fm_launcher_ranks(), MODULE, fm_buffer_text(&folder), FM_MODULE_FOLDER);
}

fm_status fm_launcher_join(fm_fabric *fabric, const fm_fabric_module **module, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_TRY(find_module(&path, error));

    /* Global, because MPI's own plugins look for its symbols there. */
    void *handle = dlopen(path.data, RTLD_NOW | RTLD_GLOBAL);
    *module = handle ? dlsym(handle, FM_FABRIC_MODULE) : NULL;
    if (!*module)
        return FM_REFUSE(error, "cannot load MPI: %s; build fedmeme again with this machine's MPI",
                         dlerror());

    *fabric = (*module)->join();
    if (fabric->size == fm_launcher_ranks())
        return FM_OK;

    (*module)->leave();
    if (fabric->size == 0)
        return FM_REFUSE(error, "this MPI allows no threads; build fedmeme with one that does");
    return FM_REFUSE(error,
                     "the launcher started %zu ranks, and MPI knows of %zu; use the mpirun of the "
                     "MPI that fedmeme was built with, or srun --mpi=pmix",
                     fm_launcher_ranks(), fabric->size);
}
