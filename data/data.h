/* An experiment's data, loaded: training rows, test rows and the classes that they share. */
#ifndef FM_DATA_DATA_H
#define FM_DATA_DATA_H

#include "base/hash.h"
#include "data/dataset.h"
#include "data/settings.h"

typedef struct fm_data {
    fm_dataset train;
    fm_dataset test; /* may have no rows */
    size_t classes;
    fm_phrase *class_names;
} fm_data;

/*
 * The classes are all the labels in the files, sorted. That includes rows past the limits, so that
 * a limit never changes the shape of a model.
 */
FM_CHECKED fm_status fm_data_load(fm_data **out, const fm_data_settings *settings, fm_error *error);
void fm_data_destroy(fm_data *data);
FM_DEFINE_CLEANUP(fm_data, fm_data_destroy)

/* Of the rows that were kept, however they were packed or named. */
FM_CHECKED fm_status fm_data_hash(fm_digest *digest, const fm_data *data, fm_error *error);

#endif
