/* Picking training rows by the names of their sites. For this folder only. */
#ifndef FM_DATA_SITES_H
#define FM_DATA_SITES_H

#include "data/data.h"

/* Sets the marks, one for each training row, of that site's rows. Refuses a site that has none. */
FM_CHECKED fm_status fm_sites_mark(bool *marks, const fm_data *data, const char *name,
                                   fm_error *error);

/* Drops the training rows of the sites that the partition's `only` leaves out, if it has that. */
FM_CHECKED fm_status fm_sites_narrow(fm_data *data, const fm_data_settings *settings,
                                     fm_error *error);

#endif
