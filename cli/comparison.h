/*
 * Runs side by side, for `runs compare` and `sweep`. A row is an object with a run's results, and
 * under "settings" those that tell it from the others, by their dotted keys.
 */
#ifndef FM_CLI_COMPARISON_H
#define FM_CLI_COMPARISON_H

#include "cli/command.h"
#include "records/queries.h"

/* Refuses a --target that makes no sense for that kind of task. */
FM_CHECKED fm_status fm_comparison_check_target(const fm_arguments *arguments,
                                                fm_criterion criterion, fm_error *error);

/* Appends the row of `run`, as fm_query_run gave it. NULL stands for a run that never began. */
FM_CHECKED fm_status fm_comparison_add(json_t *rows, fm_db *db, const json_t *run, json_t *settings,
                                       const fm_arguments *arguments, fm_error *error);

FM_CHECKED fm_status fm_comparison_print_runs(json_t *rows, const fm_arguments *arguments,
                                              fm_error *error);

/*
 * A line for each setting, with the mean and the sample standard deviation over its finished runs.
 * Of those with the same seed only the last counts.
 */
FM_CHECKED fm_status fm_comparison_print_means(const json_t *rows, const fm_arguments *arguments,
                                               fm_error *error);

#endif
