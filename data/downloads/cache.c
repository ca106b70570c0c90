#include "data/downloads/cache.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double LONGEST_WAIT = 6 * 3600;
static const double POLL_SECONDS = 0.05;

fm_status fm_cache_path(fm_buffer *path, const char *name, fm_error *error)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    /* The XDG specification has a relative path ignored. */
    fm_buffer_clear(path);
    if (cache && *cache == '/')
        fm_buffer_print(path, "%s/fedmeme/%s", cache, name);
    else if (home && *home)
        fm_buffer_print(path, "%s/.cache/fedmeme/%s", home, name);
    else
        return FM_REFUSE(error, "there is no place to keep what is fetched; set XDG_CACHE_HOME");
    return fm_buffer_check(path, error);
}

/* A folder that cannot be made shows when the file in it is opened. */
static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static fm_status try_lock(fm_turn *turn, fm_error *error)
{
    const char *path = turn->lock_path.data;
    turn->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (turn->lock < 0)
        return FM_FAIL(error, "cannot write %s: %s", path, strerror(errno));

    const bool locked = flock(turn->lock, LOCK_EX | LOCK_NB) == 0;
    const int cause = errno;

    /* Its last holder removes the file, and a lock on a removed file keeps nobody out. */
    struct stat opened;
    struct stat named;
    turn->held = locked && fstat(turn->lock, &opened) == 0 && stat(path, &named) == 0 &&
                 opened.st_ino == named.st_ino;
    if (!turn->held)
        close(turn->lock);
    if (!locked && cause != EWOULDBLOCK)
        return FM_FAIL(error, "cannot lock %s: %s", path, strerror(cause));
    return FM_OK;
}

fm_status fm_turn_take(fm_turn *turn, const char *path, const fm_fetcher *fetcher, fm_error *error)
{
    fm_buffer_print(&turn->lock_path, "%s.lock", path);
    FM_TRY(fm_buffer_check(&turn->lock_path, error));
    make_folders_above(turn->lock_path.data);

    FM_TRY(try_lock(turn, error));
    if (!turn->held)
        fm_log_write(fetcher->log, FM_INFO, "waiting", NULL,
                     "Waiting for another process, which is fetching %s", path);

    const double deadline = fm_clock_now() + LONGEST_WAIT;
    while (!turn->held) {
        if (fm_clock_now() > deadline)
            return FM_FAIL(error, "another process has been fetching %s for %s; is it stuck?", path,
                           fm_text_seconds(LONGEST_WAIT).text);
        FM_TRY(fm_clock_sleep(POLL_SECONDS, fetcher->stop, error));
        FM_TRY(try_lock(turn, error));
    }
    return FM_OK;
}

void fm_turn_cleanup(fm_turn *turn)
{
    if (turn->held) {
        unlink(turn->lock_path.data);
        close(turn->lock);
    }
    fm_buffer_cleanup(&turn->lock_path);
}
