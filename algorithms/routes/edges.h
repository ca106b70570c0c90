/*
 * An edge list as an option. A file is read with the experiment and written back as a list, so the
 * records and deployed nodes have the edges themselves, and never need the file.
 */
#ifndef FM_ALGORITHMS_ROUTES_EDGES_H
#define FM_ALGORITHMS_ROUTES_EDGES_H

#include "base/options.h"

typedef struct fm_edge {
    uint32_t from;
    uint32_t to;
} fm_edge;

extern const fm_type fm_type_edges; /* fm_list of fm_edge, each between two different nodes */

#endif
