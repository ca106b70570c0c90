/* Progress on standard error: a line for each round, and on a terminal a bar below them. */
#ifndef FM_CLI_PROGRESS_H
#define FM_CLI_PROGRESS_H

#include "aggregator/run.h"
#include "aggregator/server.h"
#include "cli/bar.h"

typedef struct fm_progress {
    const fm_experiment *experiment;
    const atomic_int *stop;
    bool bar_only; /* for the caller to set: no line for each round */
    bool terminal;
    bool told_of_stop;
    double first; /* the rounds that were finished at the start */
    double began;
    fm_bar bar;
} fm_progress;

fm_watcher fm_progress_watch(fm_progress *progress, const fm_run *run, const atomic_int *stop);

/* Takes the bar away. */
void fm_progress_clear(fm_progress *progress);

/* For a daemon, the same line as an entry of its log. */
typedef struct fm_round_log {
    fm_log log;
    const fm_experiment *experiment;
    size_t usual_participants; /* any other number is told */
} fm_round_log;

/* A watcher's `round`, whose context is an fm_round_log. */
void fm_round_log_write(void *context, const fm_round_report *report);

#endif
