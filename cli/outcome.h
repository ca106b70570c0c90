/* What `sim` and `aggregator` share: how a run is asked for, and how its end is told. */
#ifndef FM_CLI_OUTCOME_H
#define FM_CLI_OUTCOME_H

#include "aggregator/run.h"
#include "cli/command.h"

FM_CHECKED fm_status fm_outcome_request(fm_run_request *request, const fm_arguments *arguments,
                                        const fm_command *command, fm_error *error);

/* Gives the run what --tag and --note say. */
FM_CHECKED fm_status fm_outcome_annotate(fm_db *db, size_t run, const fm_arguments *arguments,
                                         fm_error *error);

/* Prints the result, and yields `outcome`, with what to do next in its `error`. */
FM_CHECKED fm_status fm_outcome_tell(const fm_run *run, fm_status outcome, double seconds,
                                     const fm_arguments *arguments, fm_error *error);

#endif
