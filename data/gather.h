/* From files of any format to one data set. For this folder only. */
#ifndef FM_DATA_GATHER_H
#define FM_DATA_GATHER_H

#include "data/data.h"
#include "data/format.h"

/* Here a limit of 0 keeps all rows. Any flat rows of floats become a table. */
FM_CHECKED fm_status fm_gather_file(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error);

/* Whether `path`, in such a folder as the next takes, has a site's rows. `test` may be NULL. */
bool fm_gather_is_site(const char *path, const char *test);

/* Each file or folder in `folder` as a group, which is named after it. */
FM_CHECKED fm_status fm_gather_folder(fm_dataset *dataset, const char *folder, fm_excerpt excerpt,
                                      fm_error *error);

/* The files of the source; with one file or folder for each node, those of the first. */
FM_CHECKED fm_status fm_gather_locate_first(fm_location *location, const fm_data_settings *settings,
                                            fm_error *error);

#endif
