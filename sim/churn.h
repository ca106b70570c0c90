/* When a node is online, as a pure function of the time, in constant time and with no state. */
#ifndef FM_SIM_CHURN_H
#define FM_SIM_CHURN_H

#include "algorithms/devices.h"

typedef struct fm_spell {
    bool online;
    double until; /* later than the time that was asked about */
} fm_spell;

/* `random` is the node's own stream. Without churn, the spell is online and endless. */
fm_spell fm_churn_at(fm_churn churn, fm_random random, double time);

#endif
