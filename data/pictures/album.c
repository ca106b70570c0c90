#include "data/pictures/album.h"

#include "base/file.h"
#include "data/picture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void fm_album_cleanup(fm_album *album)
{
    fm_buffer_cleanup(&album->entries);
    json_decref(album->visited);
    fm_arena_cleanup(&album->arena);
}

/* Notes and annotations are passed over, but to pass over these would lose rows in silence. */
static bool is_unreadable_picture(const char *path)
{
    static const char *const suffixes[] = {".avif", ".bmp", ".dcm", ".gif", ".heic", ".jp2",
                                           ".jxl",  ".pgm", ".ppm", ".tif", ".tiff", ".webp",
                                           ".heif", ".pnm", ".pbm", ".tga", ".dng",  NULL};
    return fm_file_has_suffix(path, suffixes);
}

static fm_status add_file(fm_album *album, const char *path, fm_error *error)
{
    if (!fm_picture_is_at(path)) {
        if (is_unreadable_picture(path))
            return FM_REFUSE(error, "%s: only PNG and JPEG can be read; convert or remove it",
                             path);
        if (!fm_file_exists(path))
            return FM_REFUSE(error, "%s is a link that leads nowhere; mend or remove it", path);
        return FM_OK;
    }

    fm_album_entry entry = {0};
    FM_TRY(fm_arena_copy_text(&entry.path, &album->arena, path, error));
    fm_buffer_append(&album->entries, &entry, sizeof entry);
    FM_TRY(fm_buffer_check(&album->entries, error));
    album->count++;
    return FM_OK;
}

/* Links can lead to a folder twice, which would repeat its pictures, or without end. */
static fm_status enter(fm_listing *listing, fm_album *album, const char *folder, fm_error *error)
{
    struct stat found;
    if (stat(folder, &found) != 0)
        return FM_REFUSE(error, "cannot open %s: %s", folder, strerror(errno));

    const fm_phrase key = fm_phrase_of("%ju:%ju", (uintmax_t)found.st_dev, (uintmax_t)found.st_ino);
    if (json_object_get(album->visited, key.text))
        return FM_REFUSE(error, "%s is the same folder as %s; remove the link", folder,
                         fm_json_string(album->visited, key.text));
    if (json_object_set_new(album->visited, key.text, fm_json_text(folder)) != 0)
        return FM_FAIL(error, "out of memory");
    return fm_file_list(listing, folder, error);
}

static fm_status add_all(fm_album *album, const char *path, size_t depth, fm_error *error)
{
    if (!fm_file_is_folder(path))
        return add_file(album, path, error);
    if (depth > FM_DEEPEST_ALBUM)
        return FM_REFUSE(error, "%s lies more than %d folders deep; move it up", path,
                         FM_DEEPEST_ALBUM);

    FM_OWNED(fm_listing) listing = {0};
    FM_TRY(enter(&listing, album, path, error));
    for (size_t i = 0; i < listing.count; i++)
        FM_TRY(add_all(album, listing.paths[i], depth + 1, error));
    return FM_OK;
}

static fm_status refuse_unlabelled(const char *path, fm_error *error)
{
    return FM_REFUSE(error, "%s has no label: pictures must lie in one folder for each class",
                     path);
}

static fm_status take_class(uint32_t *label, fm_classes *classes, const char *name, fm_error *error)
{
    if (classes->regression)
        return FM_REFUSE(error, "a folder of pictures is a class, and data.task needs a number");
    if (fm_classes_find(label, classes, name))
        return FM_OK;
    if (classes->fixed_by)
        return FM_REFUSE(error, "this class is not in %s", classes->fixed_by);

    *label = (uint32_t)classes->count;
    return fm_classes_add(classes, fm_bytes_of(name), error);
}

/* What holds no pictures is no class. */
static fm_status add_class(fm_album *album, const char *path, fm_classes *classes, fm_error *error)
{
    const size_t first = album->count;
    FM_TRY(add_all(album, path, 1, error));
    const size_t count = album->count - first;
    if (count == 0)
        return FM_OK;
    if (!fm_file_is_folder(path))
        return refuse_unlabelled(path, error);

    uint32_t label;
    FM_TRY_IN(take_class(&label, classes, fm_file_name(path), error), error, "%s", path);
    for (size_t i = 0; i < count; i++) {
        fm_album_at(album, first + i)->label = label;
        fm_album_at(album, first + i)->turn = ((double)i + 0.5) / (double)count;
    }
    return FM_OK;
}

static int by_turn(const void *first, const void *second)
{
    const fm_album_entry *a = first;
    const fm_album_entry *b = second;
    const int order = (a->turn > b->turn) - (a->turn < b->turn);
    return order != 0 ? order : strcmp(a->path, b->path);
}

static fm_status add_classes(fm_album *album, const char *path, fm_classes *classes,
                             fm_error *error)
{
    if (!fm_file_is_folder(path))
        return refuse_unlabelled(path, error);

    FM_OWNED(fm_listing) listing = {0};
    FM_TRY(enter(&listing, album, path, error));
    for (size_t i = 0; i < listing.count; i++)
        FM_TRY(add_class(album, listing.paths[i], classes, error));

    if (album->count > 0)
        qsort(album->entries.data, album->count, sizeof(fm_album_entry), by_turn);
    return FM_OK;
}

fm_status fm_album_open(fm_album *album, const char *path, fm_classes *classes, fm_error *error)
{
    album->visited = json_object();
    FM_TRY(classes ? add_classes(album, path, classes, error) : add_all(album, path, 0, error));
    return album->count > 0 ? FM_OK : FM_REFUSE(error, "%s has no PNG or JPEG pictures", path);
}

/* One name proves nothing: some sets keep each class's pictures in CLASS/images. */
fm_status fm_album_check_level(const fm_album *album, const char *path, fm_error *error)
{
    FM_OWNED(json_t) *owners = json_object(); /* the first class with a folder of each name */
    fm_phrase shared = {""};

    for (size_t i = 0; i < album->count; i++) {
        const fm_album_entry *entry = fm_album_at(album, i);
        const char *inner = strchrnul(entry->path + strlen(path) + 1, '/') + 1;
        const size_t length = strcspn(inner, "/");
        if (inner[length] == '\0')
            continue;

        const fm_phrase name = fm_phrase_of("%.*s", (int)length, inner);
        const json_t *owner = json_object_get(owners, name.text);
        if (!owner &&
            json_object_set_new_nocheck(owners, name.text, json_integer(entry->label)) != 0)
            return FM_FAIL(error, "out of memory");
        if (!owner || json_integer_value(owner) == entry->label)
            continue;

        if (*shared.text && strcmp(shared.text, name.text) != 0)
            return FM_REFUSE(
                error,
                "%s: several of its folders hold %s/ and %s/, so which are the classes? "
                "If its folders are nodes, use the partition \"files\"; if they are "
                "classes, list them in data.classes",
                path, shared.text, name.text);
        shared = name;
    }
    return FM_OK;
}
