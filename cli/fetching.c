#include "cli/fetching.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/log.h"
#include "cli/signals.h"
#include "data/fetcher.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double REDRAW_SECONDS = 0.1;

enum {
    BAR_CELLS = 20
};

/* Of the try that is under way. */
static struct bar {
    bool shown;
    size_t first; /* the bytes that were there when it was first drawn */
    double began;
    double drawn;
} bar;

static fm_phrase describe(size_t done, size_t total, double now)
{
    if (total < done)
        return fm_text_bytes(done);

    char cells[BAR_CELLS + 1] = {0};
    memset(cells, '-', BAR_CELLS);
    memset(cells, '#', BAR_CELLS * done / total);

    const double left = (now - bar.began) * (double)(total - done) / (double)(done - bar.first);
    return fm_phrase_of("[%s] %3zu%%  %s of %s, ETA %s", cells, 100 * done / total,
                        fm_text_bytes(done).text, fm_text_bytes(total).text,
                        done > bar.first ? fm_text_seconds(left).text : "?");
}

static void draw(size_t done, size_t total)
{
    if (done == 0) {
        fputs(bar.shown ? "\r\033[K" : "", stderr);
        bar = (struct bar){0};
        return;
    }

    const double now = fm_clock_now();
    if (!bar.shown)
        bar = (struct bar){true, done, .began = now};
    else if (now - bar.drawn < REDRAW_SECONDS)
        return;

    /* A bar that wraps could not be taken back. */
    struct winsize size;
    const int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", width - 1, describe(done, total, now).text);
    bar.drawn = now;
}

void fm_fetching_show(void)
{
    fm_fetcher *fetcher = fm_fetcher_usual();
    fetcher->stop = fm_signals_request();
    fetcher->log = fm_log_asides();
    fetcher->progress = isatty(STDERR_FILENO) ? draw : NULL;
}
