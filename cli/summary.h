/* A run's settings in a few lines. */
#ifndef FM_CLI_SUMMARY_H
#define FM_CLI_SUMMARY_H

#include "sim/sim.h"

#include <stdio.h>

/* To standard error. */
void fm_summarize_plan(const fm_sim_plan *plan);

/* Its settings and the nodes' shares. */
void fm_summarize_simulation(FILE *stream, const fm_sim_plan *plan);

/* Those settings that do not depend on the data. */
void fm_summarize_experiment(FILE *stream, const fm_experiment *experiment);

void fm_summarize_warnings(FILE *stream, const fm_run *run);

/* The settings of a recorded run, as fm_query_run gave it. */
FM_CHECKED fm_status fm_summarize_settings(const json_t *run, fm_error *error);

#endif
