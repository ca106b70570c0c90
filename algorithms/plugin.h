/* What a run records of the plugin that its algorithm came from. */
#ifndef FM_ALGORITHMS_PLUGIN_H
#define FM_ALGORITHMS_PLUGIN_H

#include "algorithms/experiment.h"

typedef struct fm_build_fact {
    char text[256];
} fm_build_fact;

/* fm_build, and for an algorithm from a plugin, ", plugin " and the SHA-256 of its file. */
fm_build_fact fm_plugin_build_fact(const fm_experiment *experiment);

/* Whether two such facts name different plugins. */
bool fm_plugin_differs(const char *fact, const char *other);

#endif
