/* What `init` and `data inspect` share: flags that overrule guesses, and telling of the guesses. */
#ifndef FM_CLI_GUESSING_H
#define FM_CLI_GUESSING_H

#include "algorithms/starter.h"
#include "cli/command.h"

extern const fm_flag fm_flag_label;
extern const fm_flag fm_flag_task;
extern const fm_flag fm_flag_site;
extern const fm_flag fm_flag_ignore;

/* With the operand as its source. */
fm_starter_request fm_guessing_request(const fm_arguments *arguments);

void fm_guessing_print(FILE *stream, const json_t *notes);

#endif
