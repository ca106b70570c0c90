/* Progress on standard error: a line for each round, and on a terminal a bar below them. */
#ifndef FM_CLI_PROGRESS_H
#define FM_CLI_PROGRESS_H

#include "aggregator/run.h"
#include "aggregator/server.h"

typedef struct fm_progress {
    const fm_experiment *experiment;
    const atomic_int *stop;
    bool bar_only; /* for the caller to set: no line for each round */
    bool terminal;
    bool bar_shown;
    bool told_of_stop;
    double first; /* the rounds that were finished at the start */
    double began;
    double drawn; /* when the bar last was */
} fm_progress;

fm_watcher fm_progress_watch(fm_progress *progress, const fm_run *run, const atomic_int *stop);

/* Appends the round's number, time, rate and scores. */
void fm_progress_describe(fm_buffer *line, const fm_experiment *experiment,
                          const fm_round_report *report, size_t usual_participants);

/* Takes the bar away. */
void fm_progress_clear(fm_progress *progress);

#endif
