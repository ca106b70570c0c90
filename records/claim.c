#include "records/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_TRIES = 100
};

/* The holder before may have removed the file between our opening and our locking it. */
static bool still_named(int file, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(file, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

fm_status fm_claim_try(fm_claim *claim, const char *database, size_t run, fm_error *error)
{
    fm_claim_cleanup(claim);
    fm_buffer_print(&claim->path, "%s-run%zu.lock", database, run);
    FM_TRY(fm_buffer_check(&claim->path, error));
    const char *path = claim->path.data;

    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0)
            return FM_FAIL(error, "cannot create %s: %s", path, strerror(errno));

        const int cause = flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        if (cause == 0 && still_named(file, path)) {
            claim->held = true;
            claim->file = file;
            return FM_OK;
        }

        close(file);
        if (cause == EWOULDBLOCK)
            return FM_OK;
        if (cause != 0)
            return FM_FAIL(error, "cannot lock %s: %s; keep the database on a local disk", path,
                           strerror(cause));
    }
    return FM_OK;
}

void fm_claim_cleanup(fm_claim *claim)
{
    if (claim->held) {
        unlink(claim->path.data);
        close(claim->file);
    }
    fm_buffer_cleanup(&claim->path);
    claim->held = false;
}
