#include "base/clock.h"

#include <math.h>

static const double TICK_SECONDS = 0.05;
static const double SHORTEST_PAUSE = 0.02;
static const double LONGEST_PAUSE = 3;

double fm_clock_back_off(double waited)
{
    return fmin(fmax(waited / 4, SHORTEST_PAUSE), LONGEST_PAUSE);
}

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
