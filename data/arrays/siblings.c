#include "data/arrays/siblings.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

bool fm_settle_suffix(fm_buffer *path)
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

fm_status fm_find_idx_labels(fm_buffer *labels, const char *images, fm_error *error)
{
    FM_TRY(fm_buffer_assign(labels, fm_bytes_of(images), error));

    char *word = strstr(fm_file_name(labels->data), "images");
    if (!word)
        return FM_REFUSE(
            error,
            "cannot tell where the labels of %s are: end a table's name in .csv, give "
            "a NumPy .npz file, or name IDX files like train-images.idx and train-labels.idx",
            images);

    for (const char *letter = "labels"; *letter; letter++)
        *word++ = *letter;
    char *rank = strstr(word, "idx");
    if (rank && isdigit((unsigned char)rank[3]))
        rank[3] = '1';

    if (!fm_settle_suffix(labels))
        return FM_REFUSE(error, "there is no file %s, with the labels of %s",
                         fm_buffer_text(labels), fm_file_name(images));
    return FM_OK;
}

/* What stands in the name of the values, and in its place in the name of their labels. */
static const struct renaming {
    const char *values;
    const char *labels;
} renamings[] = {
    {"x", "y"},
    {"X", "y"},
    {"X", "Y"},
    {"images", "labels"},
    {"features", "labels"},
    {"data", "labels"},
    {"data", "target"},
    {".npy", "_labels.npy"},
    {".npy", "-labels.npy"},
};

/* Whether a file is named as `path`, but with `new` for the word `old`: not the x of "xray". */
static bool find_renamed(fm_buffer *found, const char *path, const char *old, const char *new)
{
    const char *name = fm_file_name(path);
    for (const char *at = strstr(name, old); at; at = strstr(at + 1, old)) {
        const char *rest = at + strlen(old);
        const bool joined =
            at > name && isalpha((unsigned char)at[-1]) && isalpha((unsigned char)*at);
        if (joined || isalpha((unsigned char)*rest))
            continue;

        fm_buffer_print(found, "%.*s%s%s", (int)(at - path), path, new, rest);
        if (fm_file_exists(fm_buffer_text(found)))
            return true;
        fm_buffer_clear(found);
    }
    return false;
}

fm_status fm_find_npy_labels(fm_buffer *labels, const char *values, fm_error *error)
{
    fm_buffer_clear(labels);
    for (size_t i = 0; i < FM_COUNT(renamings); i++)
        if (find_renamed(labels, values, renamings[i].values, renamings[i].labels))
            break;
    return fm_buffer_check(labels, error);
}

bool fm_is_npy_labels(const char *path)
{
    FM_OWNED(fm_buffer) values = {0};
    for (size_t i = 0; i < FM_COUNT(renamings) && fm_text_ends_with(path, ".npy"); i++)
        if (find_renamed(&values, path, renamings[i].labels, renamings[i].values))
            return true;
    return false;
}
