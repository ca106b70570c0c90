/* A token bucket: so many a second, and so many at once. */
#ifndef FM_PROTOCOL_ALLOWANCE_H
#define FM_PROTOCOL_ALLOWANCE_H

#include <math.h>
#include <stdbool.h>

/* Starts as {0}, with nothing spent. */
typedef struct fm_allowance {
    double spent;
    double when;
} fm_allowance;

/* Takes one, if there is one. */
static inline bool fm_allowance_take(fm_allowance *allowance, double rate, double burst, double now)
{
    allowance->spent = fmax(allowance->spent - (now - allowance->when) * rate, 0);
    allowance->when = now;
    if (allowance->spent + 1 > burst)
        return false;

    allowance->spent++;
    return true;
}

#endif
