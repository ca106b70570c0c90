/* Turning SIGINT and SIGTERM into a request to stop. SIGUSR1 counts as SIGTERM. */
#ifndef FM_CLI_SIGNALS_H
#define FM_CLI_SIGNALS_H

#include "sim/ranks/cluster.h"

/* Returns an fm_stop_request: soon after the first signal, and now after a later one. */
const atomic_int *fm_signals_catch(void);

/* The same request, without catching anything. */
const atomic_int *fm_signals_request(void);

/* The first signal that was caught, or 0. */
int fm_signals_caught(void);

/* Both of these, for a cluster to pass on what another rank has caught. */
fm_alarm *fm_signals_alarm(void);

#endif
