#include "cli/fetching.h"

#include "base/clock.h"
#include "cli/bar.h"
#include "cli/log.h"
#include "cli/signals.h"
#include "data/fetcher.h"

/* The try that is under way. */
static struct {
    fm_bar bar;
    size_t first; /* the bytes that were there when its bar was first drawn */
    double began;
} attempt;

static fm_phrase describe(size_t done, size_t total)
{
    if (total < done)
        return fm_text_bytes(done);

    const double elapsed = fm_clock_now() - attempt.began;
    const double left = elapsed * (double)(total - done) / (double)(done - attempt.first);
    return fm_phrase_of("%s  %s of %s, ETA %s", fm_bar_gauge((double)done / (double)total).text,
                        fm_text_bytes(done).text, fm_text_bytes(total).text,
                        done > attempt.first ? fm_text_seconds(left).text : "?");
}

static void draw(size_t done, size_t total)
{
    if (done == 0) {
        fm_bar_clear(&attempt.bar);
        return;
    }

    if (!attempt.bar.is_shown) {
        attempt.first = done;
        attempt.began = fm_clock_now();
    }
    if (fm_bar_is_due(&attempt.bar))
        fm_bar_draw(&attempt.bar, describe(done, total));
}

void fm_fetching_show(void)
{
    fm_fetcher *fetcher = fm_fetcher_usual();
    fetcher->stop = fm_signals_request();
    fetcher->log = fm_log_asides();
    fetcher->progress = fm_bar_is_possible() ? draw : NULL;
}
