/* A model's answers as CSV, wherever the model came from. */
#ifndef FM_CLI_PREDICTIONS_H
#define FM_CLI_PREDICTIONS_H

#include "algorithms/predictor.h"
#include "cli/command.h"

/* For the rows of `source`, as the flags --give and --output ask. */
FM_CHECKED fm_status fm_predictions_write(fm_predictor *predictor, const char *source,
                                          const fm_arguments *arguments, fm_error *error);

#endif
