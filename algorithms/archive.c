#include "algorithms/archive.h"

fm_status fm_archive_open(fm_archive *archive, const json_t *run, fm_error *error)
{
    const size_t number = fm_json_count(run, "run");

    if (json_is_true(json_object_get(json_object_get(run, "data"), "open")))
        return FM_REFUSE(error, "run %zu has not begun: it waits for its nodes", number);

    fm_schema schema;
    FM_TRY_IN(fm_schema_read(&schema, json_object_get(run, "data"), error), error, "run %zu",
              number);
    FM_TRY_IN(
        fm_experiment_create(&archive->experiment, json_object_get(run, "config"), NULL, error),
        error, "the config of run %zu", number);

    fm_kernels kernels;
    FM_TRY(fm_kernels_find(&kernels, "naive", error));
    return fm_setup_create(&archive->setup, archive->experiment, schema, kernels, error);
}

void fm_archive_cleanup(fm_archive *archive)
{
    fm_setup_destroy(archive->setup);
    fm_experiment_destroy(archive->experiment);
}
