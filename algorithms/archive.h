/* A recorded run's experiment and networks, made again from its records and without its data. */
#ifndef FM_ALGORITHMS_ARCHIVE_H
#define FM_ALGORITHMS_ARCHIVE_H

#include "algorithms/setup.h"

/* Starts as {0}. The setup has the naive kernels, which any machine can run. */
typedef struct fm_archive {
    fm_experiment *experiment;
    fm_setup *setup;
} fm_archive;

/* `run` is as fm_query_run gave it. */
FM_CHECKED fm_status fm_archive_open(fm_archive *archive, const json_t *run, fm_error *error);
void fm_archive_cleanup(fm_archive *archive);

#endif
