#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

FM_DEFINE_CLEANUP(FILE, fclose)

fm_status fm_file_read(fm_buffer *contents, const char *path, size_t limit, fm_error *error)
{
    FM_OWNED(FILE) *file = fopen(path, "rbe");
    if (!file)
        return FM_REFUSE(error, "cannot open %s: %s", path, strerror(errno));

    /* By chunks, not by its size, so that a pipe works too. */
    FM_TRY(fm_buffer_resize(contents, 0, error));
    while (!feof(file)) {
        char chunk[1 << 16];
        fm_buffer_append(contents, chunk, fread(chunk, 1, sizeof chunk, file));
        FM_TRY(fm_buffer_check(contents, error));

        if (ferror(file))
            return FM_REFUSE(error, "cannot read %s: %s", path, strerror(errno));
        if (contents->size > limit)
            return FM_REFUSE(error, "%s is over the limit of %s; is it the right file?", path,
                             fm_text_bytes(limit).text);
    }
    return FM_OK;
}

/* Writes to `path` as it is. `name` is what the user calls the file; `like` may be NULL. */
static fm_status write_through(const char *path, const char *name, const struct stat *like,
                               fm_bytes contents, fm_error *error)
{
    FM_OWNED(FILE) *file = fopen(path, "wbe");
    if (!file) {
        const int cause = errno;
        fm_error_set(error, "cannot write %s: %s", name, strerror(cause));
        return cause == ENOSPC || cause == EDQUOT ? FM_FAILED : FM_INVALID;
    }

    /* A private file stays private. This fails only on disks that have no permissions to keep. */
    if (like)
        (void)fchmod(fileno(file), like->st_mode & ACCESSPERMS);

    /* Pipes and terminals answer fsync with EINVAL. */
    if ((contents.size > 0 && fwrite(contents.data, contents.size, 1, file) != 1) ||
        fflush(file) != 0 || (fsync(fileno(file)) != 0 && errno != EINVAL))
        return FM_FAIL(error, "cannot write %s: %s", name, strerror(errno));
    return FM_OK;
}

fm_status fm_file_write(const char *path, fm_bytes contents, fm_error *error)
{
    /* A rename would replace a device or a pipe, and not feed it. */
    struct stat found;
    const struct stat *old = stat(path, &found) == 0 ? &found : NULL;
    if (old && !S_ISREG(old->st_mode))
        return write_through(path, path, NULL, contents, error);

    /* Nor should it replace a link. */
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;

    FM_OWNED(fm_buffer) partial = {0};
    fm_buffer_print(&partial, "%s.%d.partial", target, getpid());
    FM_TRY(fm_buffer_check(&partial, error));

    fm_status status = write_through(partial.data, path, old, contents, error);
    if (status == FM_OK && rename(partial.data, target) != 0)
        status = FM_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    if (status != FM_OK)
        unlink(partial.data);
    return status;
}

const char *fm_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool fm_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool fm_file_is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

size_t fm_file_size(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode) ? (size_t)found.st_size : 0;
}

bool fm_file_has_suffix(const char *path, const char *const *suffixes)
{
    const char *suffix = strrchr(path, '.');
    return suffix && fm_text_is_among(suffix, suffixes, strcasecmp);
}

bool fm_file_same(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

fm_status fm_file_folder(fm_buffer *folder, const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) copy = {0};
    FM_TRY(fm_buffer_assign(&copy, fm_bytes_of(path), error));

    char resolved[PATH_MAX];
    if (!realpath(dirname(copy.data), resolved))
        return FM_REFUSE(error, "cannot find the folder of %s: %s", path, strerror(errno));
    return fm_buffer_assign(folder, fm_bytes_of(resolved), error);
}

/* `absolute` gets a slash at its end. */
static fm_status resolve(fm_buffer *absolute, const char *path, fm_error *error)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return FM_REFUSE(error, "cannot find %s: %s", path, strerror(errno));
    fm_buffer_print(absolute, "%s%s", resolved, resolved[1] ? "/" : "");
    return fm_buffer_check(absolute, error);
}

fm_status fm_file_relative(fm_buffer *out, const char *path, const char *folder, fm_error *error)
{
    /* A link to a file keeps its own name, which may be what tells its format. */
    const bool is_folder = fm_file_is_folder(path);
    FM_OWNED(fm_buffer) parent = {0};
    FM_OWNED(fm_buffer) ends = {0};
    FM_OWNED(fm_buffer) starts = {0};
    FM_TRY(fm_file_folder(&parent, path, error));
    FM_TRY(resolve(&ends, is_folder ? path : parent.data, error));
    FM_TRY(resolve(&starts, folder, error));

    const char *to = ends.data;
    const char *from = starts.data;
    size_t shared = 0;
    for (size_t i = 0; to[i] && to[i] == from[i]; i++)
        shared = to[i] == '/' ? i + 1 : shared;

    fm_buffer_print(out, "%s", from[shared] ? "" : "./");
    for (const char *at = from + shared; *at; at++)
        fm_buffer_print(out, "%s", *at == '/' ? "../" : "");
    fm_buffer_print(out, "%s%s", to + shared, is_folder ? "" : fm_file_name(path));
    return fm_buffer_check(out, error);
}

/* Hidden too are the files that desktops leave behind. */
static int is_visible(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return *name != '.' && strcmp(name, "__MACOSX") != 0 && strcasecmp(name, "Thumbs.db") != 0 &&
           strcasecmp(name, "desktop.ini") != 0;
}

static int bytewise(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static fm_status join_names(fm_listing *listing, const char *folder, struct dirent *const *entries,
                            size_t count, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_TRY(FM_ARENA_NEW(listing->paths, count, &listing->arena, error));
    for (; listing->count < count; listing->count++) {
        fm_buffer_clear(&path);
        fm_buffer_print(&path, "%s/%s", folder, entries[listing->count]->d_name);
        FM_TRY(fm_buffer_check(&path, error));
        FM_TRY(
            fm_arena_copy_text(&listing->paths[listing->count], &listing->arena, path.data, error));
    }
    return FM_OK;
}

fm_status fm_file_list(fm_listing *listing, const char *folder, fm_error *error)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, bytewise);
    if (count < 0)
        return FM_REFUSE(error, "cannot list the folder %s: %s", folder, strerror(errno));

    const fm_status status = join_names(listing, folder, entries, (size_t)count, error);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return status;
}

void fm_listing_cleanup(fm_listing *listing)
{
    fm_arena_cleanup(&listing->arena);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

fm_status fm_file_remove_folder(const char *folder, fm_error *error)
{
    const int most_open = 8;
    if (fm_file_is_folder(folder) && nftw(folder, remove_one, most_open, FTW_DEPTH | FTW_PHYS) != 0)
        return FM_FAIL(error, "cannot remove %s: %s", folder, strerror(errno));
    return FM_OK;
}

size_t fm_file_room(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return SIZE_MAX;
    return fm_multiply(disk.f_bavail, disk.f_frsize);
}
