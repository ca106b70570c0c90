/* Runs side by side, for `runs compare` and `sweep`. */
#ifndef FM_CLI_COMPARISON_H
#define FM_CLI_COMPARISON_H

#include "cli/result_row.h"

FM_CHECKED fm_status fm_comparison_print_runs(json_t *rows, const fm_arguments *arguments,
                                              fm_error *error);

/* A line for each setting, as in means.h. */
FM_CHECKED fm_status fm_comparison_print_means(const json_t *rows, const fm_arguments *arguments,
                                               fm_error *error);

#endif
