/* The daemons' log, on standard error: a line for each entry, as text or as JSON. */
#ifndef FM_CLI_LOG_H
#define FM_CLI_LOG_H

#include "base/log.h"

#include <stdbool.h>

fm_log fm_log_open(bool json);

/* For any command: bare lines, or once a log in JSON is open, entries of that. */
fm_log fm_log_asides(void);

/* Says why the program ends. Once a log in JSON is open, that is an entry of it too. */
void fm_log_last_words(fm_status status, const char *message);

#endif
