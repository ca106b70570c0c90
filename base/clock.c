#include "base/clock.h"

#include <math.h>

static const double TICK_SECONDS = 0.05;

fm_status fm_clock_sleep(double seconds, const atomic_int *stop, fm_error *error)
{
    const double end = fm_clock_now() + seconds;
    while (!stop || *stop == 0) {
        const double left = end - fm_clock_now();
        if (left <= 0)
            return FM_OK;
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, TICK_SECONDS) * 1e9)}, NULL);
    }
    return FM_STOP(error);
}
