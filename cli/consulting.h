/* The model that `predict`, `eval` or `importance` consults, and what they say of its data. */
#ifndef FM_CLI_CONSULTING_H
#define FM_CLI_CONSULTING_H

#include "algorithms/predictor.h"
#include "cli/saved.h"

/* A predictor, and whichever of the two its model came from. Starts as {0}. */
typedef struct fm_consulted {
    fm_model_file file;
    fm_saved saved;
    fm_predictor *predictor;
} fm_consulted;

/* Of one who gives the number of a run, as for `export`, it asks for the file. */
FM_CHECKED fm_status fm_consulted_read(fm_model_file *file, const char *path, fm_error *error);

/* By the operand MODEL, or by --state. */
FM_CHECKED fm_status fm_consulted_open(fm_consulted *model, const fm_arguments *arguments,
                                       fm_error *error);
void fm_consulted_cleanup(fm_consulted *model);

/* To standard error: what was assumed or passed over in the data that was last loaded. */
void fm_consulted_warn(const fm_predictor *predictor);

extern const fm_flag fm_flag_set_reading;

#endif
