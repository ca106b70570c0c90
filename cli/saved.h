/* The saved model that a command line names: in a database, or in a node's state folder. */
#ifndef FM_CLI_SAVED_H
#define FM_CLI_SAVED_H

#include "cli/command.h"
#include "sim/export.h"

/* Starts as {0}. */
typedef struct fm_saved {
    fm_db *db;
    fm_export model;
} fm_saved;

/* By --db or --state, --node and --best. In a state folder, `run` may be 0 for the latest. */
FM_CHECKED fm_status fm_saved_open(fm_saved *saved, size_t run, const fm_arguments *arguments,
                                   fm_error *error);
void fm_saved_cleanup(fm_saved *saved);

#endif
