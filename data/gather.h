/* The steps of loading that lie between the readers and fm_data. For this folder only. */
#ifndef FM_DATA_GATHER_H
#define FM_DATA_GATHER_H

#include "data/data.h"
#include "data/format.h"

/*
 * By the file's format. Here a limit of 0 keeps all rows. Any flat rows of floats become a table.
 */
FM_CHECKED fm_status fm_gather_file(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error);

/* Whether `path`, in such a folder as the next takes, has a site's rows. `test` may be NULL. */
bool fm_gather_is_site(const char *path, const char *test);

/* Each file or folder in `folder` as a group, which is named after it. */
FM_CHECKED fm_status fm_gather_folder(fm_dataset *dataset, const char *folder, fm_excerpt excerpt,
                                      fm_error *error);

/*
 * Moves training rows to the empty test set: those of one group, or a share drawn at random, of the
 * rows or in ranking of the queries.
 */
FM_CHECKED fm_status fm_hold_out_group(fm_data *data, const char *group, fm_error *error);
FM_CHECKED fm_status fm_hold_out_share(fm_data *data, double share, fm_error *error);

/* Numbers the groups anew: only those that have training rows, sorted as classes are. */
FM_CHECKED fm_status fm_sort_groups(fm_data *data, fm_error *error);

#endif
