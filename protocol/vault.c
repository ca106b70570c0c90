#include "protocol/vault.h"

#include "base/file.h"
#include "protocol/pem.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

FM_DEFINE_CLEANUP(DIR, closedir)

fm_status fm_vault_open(fm_vault *vault, const char *path, fm_error *error)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return FM_REFUSE(error, "cannot open %s: %s", path, strerror(errno));

    *vault = (fm_vault){path, .folder = folder};
    if (flock(folder, LOCK_EX) != 0)
        return FM_FAIL(error, "cannot lock %s: %s; keep it on a local disk", path, strerror(errno));
    return FM_OK;
}

static bool is_empty(const char *path)
{
    FM_OWNED(DIR) *folder = opendir(path);
    if (!folder)
        return false;

    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    return true;
}

static fm_status refuse_taken(const char *path, const char *advice, fm_error *error)
{
    return FM_REFUSE(error, "%s is there already, and is left as it is; %s", path, advice);
}

fm_status fm_vault_make(fm_vault *vault, const char *path, const char *advice, fm_error *error)
{
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return FM_REFUSE(error, "cannot make the folder %s: %s", path, strerror(errno));

    /* Once before the lock, which this very process may hold; and once under it. */
    if (!is_empty(path))
        return refuse_taken(path, advice, error);
    FM_TRY(fm_vault_open(vault, path, error));
    if (!is_empty(path))
        return refuse_taken(path, advice, error);

    if (fchmod(vault->folder, S_IRWXU) != 0)
        return FM_REFUSE(error, "cannot close %s to other users: %s", path, strerror(errno));

    vault->is_unfinished = true;
    return FM_OK;
}

static void empty_out(const fm_vault *vault)
{
    FM_OWNED(DIR) *folder = opendir(vault->path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fm_text_ends_with(entry->d_name, ".pem"))
            unlinkat(vault->folder, entry->d_name, 0);
}

void fm_vault_cleanup(fm_vault *vault)
{
    if (vault->is_unfinished)
        empty_out(vault);
    if (vault->path)
        close(vault->folder);
    *vault = (fm_vault){0};
}

/* A file's name is on the disk only once its folder is. */
static fm_status settle(const fm_vault *vault, fm_error *error)
{
    if (fsync(vault->folder) != 0 && errno != EINVAL)
        return FM_FAIL(error, "cannot write %s: %s", vault->path, strerror(errno));
    return FM_OK;
}

fm_status fm_vault_write(const fm_vault *vault, const char *name, const fm_buffer *text,
                         fm_error *error)
{
    FM_TRY(fm_buffer_check(text, error));
    FM_TRY(fm_file_write(fm_path_in(vault->path, name).text, fm_buffer_bytes(text), error));
    return settle(vault, error);
}

fm_status fm_vault_write_secret(const fm_vault *vault, const char *name, const fm_buffer *text,
                                fm_error *error)
{
    FM_TRY(fm_buffer_check(text, error));
    const fm_path path = fm_path_in(vault->path, name);
    const int file = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return FM_FAIL(error, "cannot create %s: %s", path.text, strerror(errno));

    /* A short write sets no errno, and to a file it means a full disk. */
    errno = ENOSPC;
    const bool done =
        write(file, text->data, text->size) == (ssize_t)text->size && fsync(file) == 0;
    const int cause = errno;
    close(file);
    if (done)
        return settle(vault, error);

    unlink(path.text);
    return FM_FAIL(error, "cannot write %s: %s", path.text, strerror(cause));
}
