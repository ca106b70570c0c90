/* The weights and queries that an .npz file may hold beside its values and labels. */
#ifndef FM_DATA_ARRAYS_NPZ_EXTRAS_H
#define FM_DATA_ARRAYS_NPZ_EXTRAS_H

#include "data/arrays/npz.h"
#include "data/format.h"

/* Gives the described `dataset` those of them that there are, and that the excerpt takes. */
FM_CHECKED fm_status fm_npz_read_extras(fm_dataset *dataset, fm_npz *npz,
                                        const fm_npz_array *values, const fm_excerpt *excerpt,
                                        fm_error *error);

#endif
