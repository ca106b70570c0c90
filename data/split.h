/*
 * A simulation's data as files to deploy: FOLDER/node-N.npz with the rows of node N in their order,
 * holdout included, and FOLDER/test.npz if there is a test set.
 */
#ifndef FM_DATA_SPLIT_H
#define FM_DATA_SPLIT_H

#include "data/data.h"

typedef struct fm_split_request {
    const fm_data *data;
    const fm_data_settings *settings;
    size_t nodes;
    uint64_t seed;
    const char *folder; /* made if it is not there */
} fm_split_request;

typedef struct fm_split_report {
    size_t rows; /* of all nodes together */
    size_t test_rows;
    size_t absent_classes; /* the simulation's classes that no written row has */
    size_t stale_files;    /* in the folder and named like ours, but not from this split */
    fm_phrase stale_name;  /* one of them */
} fm_split_report;

/* Writes no file if one would replace the data's own, or if the disk has no room for all. */
FM_CHECKED fm_status fm_data_split(fm_split_report *report, fm_split_request request,
                                   fm_error *error);

#endif
