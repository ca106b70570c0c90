#include "cli/signals.h"

#include "aggregator/server.h"
#include "base/clock.h"

#include <signal.h>

/* `timeout` and some shells deliver one signal twice: to the process, and to its group. */
static const long ECHO_MS = 200;

static fm_alarm caught;
static atomic_long first_ms;

static void on_signal(int number)
{
    const long now = (long)(fm_clock_now() * 1000);

    long never = 0;
    if (atomic_compare_exchange_strong(&first_ms, &never, now)) {
        caught.signal = number == SIGUSR1 ? SIGTERM : number;
        caught.request = FM_STOP_SOON;
    } else if (now - first_ms > ECHO_MS) {
        caught.request = FM_STOP_NOW;
    }
}

const atomic_int *fm_signals_catch(void)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    /* mpirun passes this one on, where it follows the other two with SIGKILL within seconds. */
    sigaction(SIGUSR1, &action, NULL);

    /* A run must not die because whoever read its progress has gone. */
    signal(SIGPIPE, SIG_IGN);
    return &caught.request;
}

const atomic_int *fm_signals_request(void)
{
    return &caught.request;
}

int fm_signals_caught(void)
{
    return caught.signal;
}

fm_alarm *fm_signals_alarm(void)
{
    return &caught;
}
