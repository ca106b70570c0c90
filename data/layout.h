/* How a folder lays out its data: as IDX files, CIFAR batches, .npy files or pictures. */
#ifndef FM_DATA_LAYOUT_H
#define FM_DATA_LAYOUT_H

#include "base/bytes.h"

/* The files or folders that hold the values. Starts as {0}. */
typedef struct fm_folder_layout {
    fm_buffer train;
    fm_buffer test; /* empty if there is no such part, or if it is in `train` */
} fm_folder_layout;

FM_CHECKED fm_status fm_folder_layout_find(fm_folder_layout *layout, const char *folder,
                                           fm_error *error);

/* Of one split of EMNIST, whose IDX files start with its name. */
FM_CHECKED fm_status fm_folder_layout_find_split(fm_folder_layout *layout, const char *folder,
                                                 const char *split, fm_error *error);
void fm_folder_layout_cleanup(fm_folder_layout *layout);

/* Whether its name has the word "test". */
bool fm_is_named_as_test(const char *path);

#endif
