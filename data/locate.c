#include "data/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "data/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct known_set {
    const char *name;
    const char *package;
} known_sets[] = {
    {"fashion-mnist", "dataset-fashion-mnist"},
};

static const struct known_set *find_known(const char *name)
{
    for (size_t i = 0; i < FM_COUNT(known_sets); i++)
        if (strcmp(known_sets[i].name, name) == 0)
            return &known_sets[i];
    return NULL;
}

bool fm_locate_knows(const char *name)
{
    return find_known(name) != NULL;
}

/* Leaves `path` on the file that exists, with or without ".gz". False if neither does. */
static bool settle_suffix(fm_buffer *path)
{
    for (int tries = 0; tries < 2 && !path->failed; tries++) {
        if (fm_file_exists(path->data))
            return true;

        if (fm_text_ends_with(path->data, ".gz")) {
            path->size -= strlen(".gz");
            fm_buffer_append(path, "", 0);
        } else {
            fm_buffer_print(path, ".gz");
        }
    }
    return false;
}

static fm_status find_labels(const char **found, fm_arena *arena, const char *images,
                             fm_error *error)
{
    FM_OWNED(fm_buffer) labels = {0};
    FM_TRY(fm_buffer_assign(&labels, (fm_bytes){images, strlen(images)}, error));

    char *word = strstr(fm_file_name(labels.data), "images");
    if (!word)
        return FM_REFUSE(error,
                         "cannot tell where the labels of %s are: give a NumPy .npz file, or name "
                         "IDX files like train-images.idx and train-labels.idx",
                         images);

    for (const char *letter = "labels"; *letter; letter++)
        *word++ = *letter;
    char *rank = strstr(word, "idx");
    if (rank && isdigit((unsigned char)rank[3]))
        rank[3] = '1';

    if (!settle_suffix(&labels))
        return FM_REFUSE(error, "there is no file %s, with the labels of %s",
                         fm_buffer_text(&labels), fm_file_name(images));

    return fm_arena_copy_text(found, arena, labels.data, error);
}

/* `pair` is one of those in `location`. */
static fm_status pair_up(fm_file_pair *pair, fm_location *location, const char *images,
                         fm_error *error)
{
    if (!fm_file_exists(images))
        return FM_REFUSE(error, "there is no file %s", images);

    *pair = (fm_file_pair){0};
    if (fm_data_format_of(images)->labels_apart && !location->unlabelled)
        FM_TRY(find_labels(&pair->labels, &location->arena, images, error));
    return fm_arena_copy_text(&pair->images, &location->arena, images, error);
}

/* Leaves `pair` empty if the folder has no such part. */
static fm_status search_folder(fm_file_pair *pair, fm_location *location, const char *folder,
                               const char *part, fm_error *error)
{
    /* Some unpackers turn the dash before "idx3" into a dot. */
    for (const char *joint = "-."; *joint; joint++) {
        FM_OWNED(fm_buffer) path = {0};
        fm_buffer_print(&path, "%s/%s-images%cidx3-ubyte", folder, part, *joint);
        if (settle_suffix(&path) && !fm_file_is_folder(path.data))
            return pair_up(pair, location, path.data, error);
        FM_TRY(fm_buffer_check(&path, error));
    }
    return FM_OK;
}

static fm_status locate_folder(fm_location *location, const char *folder, fm_error *error)
{
    FM_TRY(search_folder(&location->train, location, folder, "train", error));
    if (!location->train.images)
        return FM_REFUSE(error, "the folder %s has no train-images-idx3-ubyte, gzipped or not",
                         folder);
    return search_folder(&location->test, location, folder, "t10k", error);
}

static fm_status locate_known(fm_location *location, const struct known_set *set, fm_error *error)
{
    const char *home = getenv("FEDMEME_DATA");

    FM_OWNED(fm_buffer) folder = {0};
    fm_buffer_print(&folder, "%s/%s", home && *home ? home : "/usr/share/datasets", set->name);
    FM_TRY(fm_buffer_check(&folder, error));

    if (!fm_file_is_folder(folder.data))
        return FM_REFUSE(error,
                         "there is no folder %s; install Debian's package %s, or set FEDMEME_DATA "
                         "to a folder that holds %s/",
                         fm_buffer_text(&folder), set->package, set->name);
    return locate_folder(location, folder.data, error);
}

fm_status fm_locate_source(fm_location *location, const char *source, fm_error *error)
{
    const struct known_set *set = find_known(source);
    if (set)
        return locate_known(location, set, error);
    if (fm_file_is_folder(source))
        return locate_folder(location, source, error);

    if (!fm_file_exists(source) && !strchr(fm_file_name(source), '.')) {
        fm_guess guess = {.given = fm_file_name(source)};
        for (size_t i = 0; i < FM_COUNT(known_sets); i++)
            fm_guess_offer(&guess, known_sets[i].name);
        return FM_REFUSE(error, "there is no file %s, and no such data set; did you mean \"%s\"?",
                         source, guess.nearest);
    }
    FM_TRY(pair_up(&location->train, location, source, error));

    const fm_data_format *format = fm_data_format_of(source);
    if (format->holds_test && format->holds_test(source))
        location->test = location->train;
    return FM_OK;
}

fm_status fm_locate(fm_location *location, const char *source, const char *test, fm_error *error)
{
    if (source)
        FM_TRY_IN(fm_locate_source(location, source, error), error, "data.source");
    if (test)
        FM_TRY_IN(pair_up(&location->test, location, test, error), error, "data.test");
    return FM_OK;
}

bool fm_location_holds(const fm_location *location, const char *path)
{
    const char *const files[] = {location->train.images, location->train.labels,
                                 location->test.images, location->test.labels};
    for (size_t i = 0; i < FM_COUNT(files); i++)
        if (files[i] && fm_file_same(files[i], path))
            return true;
    return false;
}

void fm_location_cleanup(fm_location *location)
{
    fm_arena_cleanup(&location->arena);
}
