/* How values are standardised: a model sees (value - mean) / std. */
#ifndef FM_BASE_SCALE_H
#define FM_BASE_SCALE_H

#include "base/json.h"

#include <fedmeme/loss.h>

#include <math.h>
#include <string.h>

#define FM_UNSCALED ((fm_scale){0, 1})

/* A new {"mean", "std"}; NULL if memory is short. */
static inline json_t *fm_scale_write(fm_scale scale)
{
    return json_pack("{sf sf}", "mean", scale.mean, "std", scale.std);
}

/* From those two members of an object, which may come from anyone. */
FM_CHECKED static inline fm_status fm_scale_read(fm_scale *scale, const json_t *object,
                                                 fm_error *error)
{
    *scale = (fm_scale){fm_json_real(object, "mean"), fm_json_real(object, "std")};
    return isfinite(scale->mean) && scale->std > 0
               ? FM_OK
               : FM_REFUSE(error, "expected a mean, and a std above 0");
}

#endif
