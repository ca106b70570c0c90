#include "aggregator/pace.h"

#include <math.h>

static const double SHORTEST_INTERVAL = 10;
static const double WORK_PER_COST = 40;

/* Until one has been timed, a slow disk. */
static const double ASSUMED_SECONDS_PER_BYTE = 1 / 100e6;

/* What a commit costs however little it holds, as the bytes that could be written in that time. */
static const double COMMIT_BYTES = 1e6;

fm_pace fm_pace_start(double interval, double now)
{
    return (fm_pace){interval, now, ASSUMED_SECONDS_PER_BYTE};
}

bool fm_pace_is_due(const fm_pace *pace, size_t bytes, double now)
{
    const double cost = ((double)bytes + COMMIT_BYTES) * pace->seconds_per_byte;
    const double interval =
        pace->interval >= 0 ? pace->interval : fmax(SHORTEST_INTERVAL, WORK_PER_COST * cost);
    return now - pace->last >= interval;
}

void fm_pace_note(fm_pace *pace, size_t bytes, double began, double ended)
{
    pace->last = ended;
    pace->seconds_per_byte = (ended - began) / ((double)bytes + COMMIT_BYTES);
}
