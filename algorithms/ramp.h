/* Reading and writing an fm_ramp (fedmeme/options.h). */
#ifndef FM_ALGORITHMS_RAMP_H
#define FM_ALGORITHMS_RAMP_H

#include "base/options.h"

/* Its keys, where it is written as an object. */
extern const fm_option fm_ramp_options[];

#endif
