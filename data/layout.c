#include "data/layout.h"

#include "base/file.h"
#include "data/arrays/siblings.h"
#include "data/format.h"
#include "data/picture.h"

#include <ctype.h>
#include <string.h>

/* What the parts of a data set are called. */
static const char *const TRAINING[] = {"train", "training", NULL};
static const char *const TEST[] = {"test", "testing", NULL};
static const char *const VALIDATION[] = {"val", "valid", "validation", NULL};

void fm_folder_layout_cleanup(fm_folder_layout *layout)
{
    fm_buffer_cleanup(&layout->train);
    fm_buffer_cleanup(&layout->test);
}

static fm_status check(const fm_folder_layout *layout, fm_error *error)
{
    FM_TRY(fm_buffer_check(&layout->train, error));
    return fm_buffer_check(&layout->test, error);
}

/* Leaves `path` empty if the folder has no such part. */
static bool find_idx(fm_buffer *path, const char *folder, const char *part)
{
    /* Some unpackers turn the dash before "idx3" into a dot. */
    for (const char *joint = "-."; *joint; joint++) {
        fm_buffer_print(path, "%s/%s-images%cidx3-ubyte", folder, part, *joint);
        if (fm_settle_suffix(path) && !fm_file_is_folder(path->data))
            return true;
        fm_buffer_clear(path);
    }
    return false;
}

fm_status fm_folder_layout_find_split(fm_folder_layout *layout, const char *folder,
                                      const char *split, fm_error *error)
{
    if (!find_idx(&layout->train, folder, fm_phrase_of("%s-train", split).text))
        return FM_REFUSE(error, "the folder %s has no %s-train-images-idx3-ubyte, gzipped or not",
                         folder, split);
    find_idx(&layout->test, folder, fm_phrase_of("%s-test", split).text);
    return check(layout, error);
}

/* As a whole word, in any case: not the "test" of "latest". */
static bool is_named_with(const char *path, const char *const *words)
{
    for (const char *at = fm_file_name(path); *at;) {
        size_t length = 0;
        while (isalpha((unsigned char)at[length]))
            length++;
        if (fm_text_is_among(fm_phrase_of("%.*s", (int)length, at).text, words, strcasecmp))
            return true;
        at += fm_max(length, 1);
    }
    return false;
}

bool fm_is_named_as_test(const char *path)
{
    return is_named_with(path, TEST);
}

/* Of the arrays that have labels beside them, one is to train on, and one may be to test on. */
static fm_status find_arrays(fm_folder_layout *layout, const fm_listing *listing, fm_error *error)
{
    FM_OWNED(fm_buffer) labels = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->paths[i];
        if (!fm_text_ends_with(path, ".npy") || is_named_with(path, VALIDATION))
            continue;
        FM_TRY(fm_find_npy_labels(&labels, path, error));
        if (labels.size == 0)
            continue;

        fm_buffer *part = fm_is_named_as_test(path) ? &layout->test : &layout->train;
        if (part->size > 0)
            return FM_REFUSE(error,
                             "both %s and %s have labels; name one of them, or give each to a "
                             "node with the partition \"files\"",
                             fm_buffer_text(part), path);
        fm_buffer_print(part, "%s", path);
    }
    return check(layout, error);
}

static size_t count_folders(const fm_listing *listing)
{
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++)
        count += fm_file_is_folder(listing->paths[i]);
    return count;
}

static bool has_loose_pictures(const fm_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (!fm_file_is_folder(listing->paths[i]) && fm_picture_is_at(listing->paths[i]))
            return true;
    return false;
}

/* The folder with the first of `names`, in any case; NULL if there is none. */
static const char *find_folder(const fm_listing *listing, const char *const *names)
{
    for (; *names; names++)
        for (size_t i = 0; i < listing->count; i++)
            if (strcasecmp(fm_file_name(listing->paths[i]), *names) == 0 &&
                fm_file_is_folder(listing->paths[i]))
                return listing->paths[i];
    return NULL;
}

static fm_status find_pictures(fm_folder_layout *layout, const char *folder,
                               const fm_listing *listing, fm_error *error)
{
    const char *train = find_folder(listing, TRAINING);
    const char *test = find_folder(listing, TEST);
    const char *validation = find_folder(listing, VALIDATION);

    /* Beside car/ and plane/, train/ is a class. */
    const bool is_alone = count_folders(listing) == 1 && !has_loose_pictures(listing);
    if (!train || !(test || validation || is_alone)) {
        fm_buffer_print(&layout->train, "%s", folder);
        return check(layout, error);
    }

    /* Contests publish their test pictures without labels. */
    FM_OWNED(fm_listing) in_test = {0};
    if (test)
        FM_TRY(fm_file_list(&in_test, test, error));
    if (validation && count_folders(&in_test) == 0)
        test = validation;

    fm_buffer_print(&layout->train, "%s", train);
    fm_buffer_print(&layout->test, "%s", test ? test : "");
    return check(layout, error);
}

fm_status fm_folder_layout_find(fm_folder_layout *layout, const char *folder, fm_error *error)
{
    if (find_idx(&layout->train, folder, "train")) {
        find_idx(&layout->test, folder, "t10k");
        return check(layout, error);
    }
    if (fm_data_format_cifar.claims(folder))
        return fm_buffer_assign(&layout->train, fm_bytes_of(folder), error);

    FM_OWNED(fm_listing) listing = {0};
    FM_TRY(fm_file_list(&listing, folder, error));
    FM_TRY(find_arrays(layout, &listing, error));
    if (layout->train.size > 0)
        return FM_OK;

    fm_buffer_clear(&layout->test);
    if (count_folders(&listing) > 0 || has_loose_pictures(&listing))
        return find_pictures(layout, folder, &listing, error);
    return FM_REFUSE(error,
                     "the folder %s has no train-images-idx3-ubyte, binary CIFAR batches, .npy "
                     "files with labels, or pictures; name a file in it, or give each file to a "
                     "node with the partition \"files\"",
                     folder);
}
