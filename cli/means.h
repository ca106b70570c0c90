/* Results over seeds. */
#ifndef FM_CLI_MEANS_H
#define FM_CLI_MEANS_H

#include "base/json.h"

/*
 * From the rows of result_row.h, an array with a line for each setting: the mean and the sample
 * standard deviation of each measure over its finished runs, and the counts "seeds", "failed",
 * "unfinished" and "reached". Of the runs with the same seed only the last counts.
 */
FM_CHECKED fm_status fm_means_create(json_t **out, const json_t *rows, bool has_target,
                                     fm_error *error);

#endif
