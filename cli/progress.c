#include "cli/progress.h"

#include "base/clock.h"
#include "cli/print.h"

enum {
    MOST_REJECTIONS = 3,
};

void fm_progress_clear(fm_progress *progress)
{
    fm_bar_clear(&progress->bar);
}

static void draw_bar(fm_progress *progress, double rounds)
{
    const double total = (double)progress->experiment->rounds;
    const double elapsed = fm_clock_now() - progress->began;
    const double done = rounds - progress->first;

    const fm_phrase left =
        done > 0 ? fm_text_seconds(elapsed * (total - rounds) / done) : fm_phrase_of("?");
    fm_bar_draw(&progress->bar, fm_phrase_of("%s  %s, ETA %s", fm_bar_gauge(rounds / total).text,
                                             fm_text_seconds(elapsed).text, left.text));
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

    if (progress->terminal && fm_bar_is_due(&progress->bar))
        draw_bar(progress, rounds);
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
    *progress = (fm_progress){
        .experiment = run->experiment,
        .stop = stop,
        .terminal = fm_bar_is_possible(),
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
