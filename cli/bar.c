#include "cli/bar.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double REDRAW_SECONDS = 0.1;

enum {
    CELLS = 24
};

bool fm_bar_is_possible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

bool fm_bar_is_due(const fm_bar *bar)
{
    return !bar->is_shown || fm_clock_now() - bar->drawn >= REDRAW_SECONDS;
}

fm_phrase fm_bar_gauge(double share)
{
    char cells[CELLS + 1] = {0};
    memset(cells, '-', CELLS);
    memset(cells, '#', (size_t)(CELLS * share));
    return fm_phrase_of("[%s] %3.0f%%", cells, floor(100 * share));
}

void fm_bar_draw(fm_bar *bar, fm_phrase line)
{
    /* A line that wraps could not be taken back. */
    struct winsize size;
    const int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;

    fprintf(stderr, "\r%.*s\033[K", width - 1, line.text);
    *bar = (fm_bar){true, fm_clock_now()};
}

void fm_bar_clear(fm_bar *bar)
{
    if (bar->is_shown)
        fputs("\r\033[K", stderr);
    bar->is_shown = false;
}
