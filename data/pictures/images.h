/* The images of a whole data set, from whichever format. */
#ifndef FM_DATA_PICTURES_IMAGES_H
#define FM_DATA_PICTURES_IMAGES_H

#include "data/dataset.h"
#include "data/settings.h"

/* Gives them the shape that `wanted` asks for. */
FM_CHECKED fm_status fm_images_conform(fm_dataset *dataset, fm_image_settings wanted,
                                       fm_error *error);
FM_CHECKED fm_status fm_image_settings_check(fm_image_settings wanted, fm_error *error);

/* Allocates the values of `dataset`, unless they are more than the machine's memory. */
FM_CHECKED fm_status fm_images_allocate(fm_dataset *dataset, fm_error *error);

#endif
