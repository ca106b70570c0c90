/* Which of a checkpoint's models a request to export means, and why there may be none. */
#ifndef FM_SIM_EXPORT_CHOICE_H
#define FM_SIM_EXPORT_CHOICE_H

#include "sim/export.h"

/*
 * For a `model` that has its run and its archive: fills in its snapshot, and whose model of which
 * round it is. `part` is the name of the model in that snapshot's state.
 */
FM_CHECKED fm_status fm_export_choose(const char **part, fm_export *model, fm_db *db,
                                      fm_export_request request, fm_error *error);

#endif
