#include "data/locate.h"

#include "base/file.h"
#include "data/fetch.h"
#include "data/format.h"
#include "data/layout.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool fm_locate_knows(const char *name)
{
    return fm_catalog_find(name) != NULL;
}

/* Else they would be taken for broken NumPy or IDX files. */
static fm_status refuse_foreign(const char *path, fm_error *error)
{
    static const char *const suffixes[] = {
        ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".json", ".jsonl", ".arff",
        ".sav",  ".dta", ".rds", ".mat",     ".h5",      ".hdf5", ".pkl",   ".pt"};
    for (size_t i = 0; i < FM_COUNT(suffixes); i++)
        if (fm_is_named_as(path, suffixes[i]))
            return FM_REFUSE(error,
                             "%s: %s files cannot be read as data; save a table as CSV, or arrays "
                             "as NumPy .npz",
                             path, suffixes[i]);
    return FM_OK;
}

/* `pair` is one of those in `location`. */
static fm_status pair_up(fm_file_pair *pair, fm_location *location, const char *values,
                         fm_error *error)
{
    if (!fm_file_exists(values))
        return FM_REFUSE(error, "there is no file %s", values);
    FM_TRY(refuse_foreign(values, error));

    const fm_data_format *format = fm_data_format_of(values);
    FM_OWNED(fm_buffer) labels = {0};
    if (format->find_labels && !location->unlabelled)
        FM_TRY(format->find_labels(&labels, values, error));

    *pair = (fm_file_pair){0};
    if (labels.size > 0)
        FM_TRY(fm_arena_copy_text(&pair->labels, &location->arena, labels.data, error));
    return fm_arena_copy_text(&pair->values, &location->arena, values, error);
}

static fm_status locate_file(fm_location *location, const char *path, fm_error *error)
{
    FM_TRY(pair_up(&location->train, location, path, error));

    const fm_data_format *format = fm_data_format_of(path);
    if (format->holds_test && format->holds_test(path))
        location->test = location->train;
    return FM_OK;
}

/* `split` may be NULL. */
static fm_status locate_folder(fm_location *location, const char *folder, const char *split,
                               fm_error *error)
{
    FM_OWNED(fm_folder_layout) layout = {0};
    FM_TRY(split ? fm_folder_layout_find_split(&layout, folder, split, error)
                 : fm_folder_layout_find(&layout, folder, error));
    FM_TRY(locate_file(location, layout.train.data, error));
    return layout.test.size > 0 ? pair_up(&location->test, location, layout.test.data, error)
                                : FM_OK;
}

static fm_status locate_named(fm_location *location, const char *source, fm_error *error)
{
    const fm_known_set *set = fm_catalog_find(source);
    const fm_fetcher *fetcher = location->may_fetch ? fm_fetcher_usual() : NULL;

    FM_OWNED(fm_buffer) path = {0};
    if (!set) {
        FM_TRY(fm_fetch_url(&path, source, NULL, NULL, fetcher, error));
        return locate_file(location, path.data, error);
    }
    FM_TRY(fm_fetch_collection(&path, set->collection, NULL, fetcher, error));
    FM_TRY(locate_folder(location, path.data, set->is_split ? set->name : NULL, error));

    /* Else a share of the training rows would pass for the test set that others report on. */
    if (!location->test.values)
        return FM_REFUSE(error,
                         "the folder %s lacks the test files of %s; add them, or remove the folder",
                         fm_buffer_text(&path), source);
    return FM_OK;
}

fm_status fm_locate_source(fm_location *location, const char *source, fm_error *error)
{
    if (fm_locate_knows(source) || fm_is_url(source))
        return locate_named(location, source, error);
    if (fm_file_is_folder(source))
        return locate_folder(location, source, NULL, error);
    if (fm_file_exists(source) || strchr(fm_file_name(source), '.'))
        return locate_file(location, source, error);

    const char *name = fm_file_name(source);
    if (fm_catalog_find_collection(name) && !fm_catalog_find(name))
        return FM_REFUSE(error, "%s is several data sets; name one, such as %s-balanced", name,
                         name);

    fm_guess guess = {.given = name};
    fm_catalog_offer(&guess);
    fm_guess_explain(&guess, "data set", error);
    fm_error_prefix(error, "there is no file %s", source);
    return FM_INVALID;
}

/* Whatever `test` names, its own test part is taken if it has one, and else all of it. */
static fm_status locate_test(fm_location *location, const char *test, fm_error *error)
{
    const fm_file_pair train = location->train;
    location->test = (fm_file_pair){0};
    FM_TRY(fm_locate_source(location, test, error));

    if (!location->test.values)
        location->test = location->train;
    location->train = train;
    return FM_OK;
}

fm_status fm_locate(fm_location *location, const char *source, const char *test, fm_error *error)
{
    if (source)
        FM_TRY_IN(fm_locate_source(location, source, error), error, "data.source");
    if (test)
        FM_TRY_IN(locate_test(location, test, error), error, "data.test");
    return FM_OK;
}

/* Whether `path` is a picture or a batch somewhere under `folder`. */
static bool is_data_under(const char *folder, const char *path)
{
    char top[PATH_MAX];
    char file[PATH_MAX];
    return realpath(folder, top) && realpath(path, file) && strncmp(file, top, strlen(top)) == 0 &&
           file[strlen(top)] == '/' && fm_data_format_of(file) == fm_data_format_of(top);
}

bool fm_location_holds(const fm_location *location, const char *path)
{
    const char *const files[] = {location->train.values, location->train.labels,
                                 location->test.values, location->test.labels};
    for (size_t i = 0; i < FM_COUNT(files); i++)
        if (files[i] && (fm_file_same(files[i], path) || is_data_under(files[i], path)))
            return true;
    return false;
}

void fm_location_cleanup(fm_location *location)
{
    fm_arena_cleanup(&location->arena);
}
