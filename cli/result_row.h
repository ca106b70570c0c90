/*
 * What a run came to, as a row of a comparison: an object with its results, and under "settings"
 * those that tell it from the others, by their dotted keys.
 */
#ifndef FM_CLI_RESULT_ROW_H
#define FM_CLI_RESULT_ROW_H

#include "cli/command.h"
#include "cli/table.h"
#include "records/queries.h"

/* A result of a run, and the key of its standard deviation. */
typedef struct fm_measure {
    fm_column column;
    const char *spread;
} fm_measure;

/* Each ends with one that has no `spread`. */
extern const fm_measure fm_measures[];
extern const fm_measure fm_target_costs[];

/* Refuses a --target that makes no sense for that kind of task. */
FM_CHECKED fm_status fm_result_check_target(const fm_arguments *arguments, fm_criterion criterion,
                                            fm_error *error);

/* Appends the row of `run`, as fm_query_run gave it. NULL stands for a run that never began. */
FM_CHECKED fm_status fm_result_add(json_t *rows, fm_db *db, const json_t *run, json_t *settings,
                                   const fm_arguments *arguments, fm_error *error);

/* NaN becomes null. False without memory. */
bool fm_result_set(json_t *row, const char *key, double value);

bool fm_result_has_status(const json_t *row, const char *status);

#endif
