#include "cli/progress.h"

#include "base/clock.h"
#include "cli/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double REDRAW_SECONDS = 0.1;

enum {
    BAR_CELLS = 30,
    MOST_REJECTIONS = 3,
};

void fm_progress_clear(fm_progress *progress)
{
    if (progress->bar_shown)
        fputs("\r\033[K", stderr);
    progress->bar_shown = false;
}

/* A bar that wraps could not be taken back. */
static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static void draw_bar(fm_progress *progress, double rounds, double now)
{
    const double total = (double)progress->experiment->rounds;
    const double elapsed = now - progress->began;
    const double done = rounds - progress->first;

    char cells[BAR_CELLS + 1] = {0};
    memset(cells, '-', BAR_CELLS);
    memset(cells, '#', (size_t)(BAR_CELLS * rounds / total));

    const fm_phrase left =
        done > 0 ? fm_text_seconds(elapsed * (total - rounds) / done) : fm_phrase_of("?");
    const fm_phrase line =
        fm_phrase_of("[%s] %3.0f%%  %s, ETA %s", cells, floor(100 * rounds / total),
                     fm_text_seconds(elapsed).text, left.text);
    fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line.text);
    progress->bar_shown = true;
    progress->drawn = now;
}

static void on_progress(void *context, double rounds)
{
    fm_progress *progress = context;
    if (*progress->stop != FM_GO_ON && !progress->told_of_stop) {
        fm_progress_clear(progress);
        fputs("Stopping after this round, to save a checkpoint; a second Ctrl-C stops at once.\n",
              stderr);
        progress->told_of_stop = true;
    }

    const double now = fm_clock_now();
    if (progress->terminal && (!progress->bar_shown || now - progress->drawn >= REDRAW_SECONDS))
        draw_bar(progress, rounds, now);
}

static void add_score(fm_buffer *line, const char *label, fm_score score)
{
    if (score.samples > 0)
        fm_buffer_print(line, "  %s %6s", label, fm_score_text(score).text);
}

static void print_rejections(const fm_round_report *report)
{
    for (size_t i = 0; i < fm_min(report->rejection_count, MOST_REJECTIONS); i++) {
        const fm_rejection *rejection = &report->rejections[i];
        fm_print_fact(stderr, "rejected", "node %zu%s%s: %s", rejection->node,
                      *rejection->tensor ? ", tensor " : "", rejection->tensor, rejection->reason);
    }
    if (report->rejection_count > MOST_REJECTIONS)
        fm_print_fact(stderr, "", "and %zu more", report->rejection_count - MOST_REJECTIONS);
}

static void describe_round(fm_buffer *line, const fm_experiment *experiment,
                           const fm_round_report *report, size_t usual_participants)
{
    const fm_plan *plan = &experiment->plan;
    const fm_phrase total = fm_phrase_of("%zu", experiment->rounds);
    const fm_score training =
        fm_round_pool(report, plan->local != FM_NO_LOCAL ? FM_LOCAL : FM_MEME, FM_TRAIN);

    fm_buffer_print(line, "%*zu/%s  %7s  lr %-8.3g", (int)strlen(total.text), report->round,
                    total.text, fm_text_seconds(report->seconds).text, report->rate);
    if (isfinite(training.loss))
        fm_buffer_print(line, training.loss < 1e4 ? "  loss %.4f" : "  loss %.3g", training.loss);
    add_score(line, "local", fm_round_pool(report, fm_experiment_own_role(experiment), FM_HOLDOUT));
    add_score(line, "tuned", fm_round_pool(report, FM_TUNED, FM_HOLDOUT));
    add_score(line, "meme", fm_round_pool(report, FM_MEME, FM_HOLDOUT));
    add_score(line, "global", fm_round_pool(report, FM_GLOBAL, FM_TEST));

    if (report->epsilon > 0)
        fm_buffer_print(line, "  epsilon %.3g", report->epsilon);
    if (isfinite(report->staleness))
        fm_buffer_print(line, "  staleness %.3g", report->staleness);
    if (isfinite(report->distance))
        fm_buffer_print(line, "  distance %.3g", report->distance);
    if (report->bytes_peer > 0)
        fm_buffer_print(
            line, "  traffic %s",
            fm_text_bytes(report->bytes_up + report->bytes_down + report->bytes_peer).text);
    if (isfinite(report->virtual_seconds))
        fm_buffer_print(line, "  virtual %s", fm_text_seconds(report->virtual_seconds).text);
    if (report->participants != usual_participants)
        fm_buffer_print(line, "  (%s)", fm_text_amount(report->participants, "node").text);
}

static void on_round(void *context, const fm_round_report *report)
{
    fm_progress *progress = context;
    if (progress->bar_only)
        return;

    FM_OWNED(fm_buffer) line = {0};
    describe_round(&line, progress->experiment, report, progress->experiment->nodes_per_round);

    fm_progress_clear(progress);
    fprintf(stderr, "round %s\n", fm_buffer_text(&line));
    print_rejections(report);
}

fm_watcher fm_progress_watch(fm_progress *progress, const fm_run *run, const atomic_int *stop)
{
    const char *terminal = getenv("TERM");
    *progress = (fm_progress){
        .experiment = run->experiment,
        .stop = stop,
        .terminal = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0,
        .first = (double)run->finished,
        .began = fm_clock_now(),
    };
    return (fm_watcher){on_progress, on_round, progress, stop};
}

void fm_round_log_write(void *context, const fm_round_report *report)
{
    const fm_round_log *rounds = context;
    FM_OWNED(fm_buffer) line = {0};
    describe_round(&line, rounds->experiment, report, rounds->usual_participants);
    fm_log_write(rounds->log, FM_INFO, "round", NULL, "%s", fm_buffer_text(&line));
}
