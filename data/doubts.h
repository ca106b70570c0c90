/* Data that can be trained on, and whose scores are unlikely to mean what they seem to. */
#ifndef FM_DATA_DOUBTS_H
#define FM_DATA_DOUBTS_H

#include "data/data.h"

/* Adds a line to `warnings` for each doubt. */
FM_CHECKED fm_status fm_doubts_warn(fm_buffer *warnings, const fm_data *data,
                                    const fm_data_settings *settings, fm_error *error);

#endif
