/* The `data` section of an experiment. */
#ifndef FM_DATA_SETTINGS_H
#define FM_DATA_SETTINGS_H

#include "base/options.h"

typedef enum fm_data_task {
    FM_CLASSIFY = 1,
} fm_data_task;

/* A model sees (value - mean) / std, with pixels first scaled to 0..1. */
typedef struct fm_normalization {
    double mean;
    double std;
} fm_normalization;

typedef struct fm_data_settings {
    const char *source;
    const char *test;
    fm_data_task task;
    size_t limit;
    size_t test_limit;
    fm_normalization normalize;
    fm_part partition;
    double holdout;
    fm_list classes; /* of fm_phrase, sorted; none if the labels decide */
} fm_data_settings;

extern const fm_option fm_data_options[];

/* Whether the source is "nodes": only deployed nodes have the training rows. */
bool fm_data_is_on_nodes(const fm_data_settings *settings);

#endif
