/*
 * The one way of choosing runs: by numbers and ranges, which are the operands, and by filters.
 * A command that uses it has the operand "[RUN]..." and FM_SELECTION_FLAGS among its flags.
 */
#ifndef FM_CLI_SELECTION_H
#define FM_CLI_SELECTION_H

#include "cli/command.h"
#include "records/db.h"

extern const fm_flag fm_filter_status;
extern const fm_flag fm_filter_name;
extern const fm_flag fm_filter_algorithm;
extern const fm_flag fm_filter_tag;
extern const fm_flag fm_filter_where;

#define FM_SELECTION_FLAGS \
    &fm_filter_status, &fm_filter_name, &fm_filter_algorithm, &fm_filter_tag, &fm_filter_where

/* For a command's details. */
#define FM_SELECTION_HELP                                                                      \
    "RUN is a number or a range, as in `1 3 5-9` or `1,3,5-9`. Filters narrow those down, or " \
    "without any RUN, all runs."

/* Starts as {0}. */
typedef struct fm_selection {
    size_t count;
    size_t *runs;               /* rising, each once */
    size_t total;               /* the runs in the database */
    const char *idle_exception; /* a --where KEY!=VALUE whose value no run has; or NULL */
} fm_selection;

/*
 * With no operand and no filter it chooses every run, and filters may leave none. Refuses a number
 * that is no run, a range that holds none, and a key that no run has.
 */
FM_CHECKED fm_status fm_selection_choose(fm_selection *selection, fm_db *db,
                                         const fm_arguments *arguments, fm_error *error);
void fm_selection_cleanup(fm_selection *selection);

bool fm_selection_has_filters(const fm_arguments *arguments);

#endif
