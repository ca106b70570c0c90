/* The weights of rows, while they are being loaded. For this folder only. */
#ifndef FM_DATA_WEIGHTS_H
#define FM_DATA_WEIGHTS_H

#include "data/format.h"

static inline bool fm_excerpt_takes_weights(const fm_excerpt *excerpt)
{
    return excerpt->classes && !fm_data_is_unweighted(excerpt->settings);
}

FM_CHECKED fm_status fm_weight_check(double weight, fm_error *error);

/*
 * After the format's reader: if that found no weights, takes those of FILE.weight. Only test rows
 * may lack weights that the settings name. Others are dropped if they are all 1.
 */
FM_CHECKED fm_status fm_weights_complete(fm_dataset *dataset, const fm_excerpt *excerpt,
                                         fm_error *error);

/* Refuses rows that all weigh 0. `which` is such as "training". */
FM_CHECKED fm_status fm_weights_check_any(const fm_dataset *dataset, const char *which,
                                          fm_error *error);

#endif
