/* A graph that is held as a whole: each node's neighbours, one list after another. */
#ifndef FM_ALGORITHMS_ROUTES_WIRING_H
#define FM_ALGORITHMS_ROUTES_WIRING_H

#include "algorithms/routes/edges.h"
#include "base/random.h"

typedef struct fm_wiring {
    size_t nodes;
    const uint32_t *ends; /* [nodes + 1]: where each node's list ends, and so the next one starts */
    const uint32_t *lists;
} fm_wiring;

static inline const uint32_t *fm_wiring_of(size_t *count, const fm_wiring *wiring, size_t node)
{
    *count = wiring->ends[node] - wiring->ends[node - 1];
    return wiring->lists + wiring->ends[node - 1];
}

/* From a list of fm_edge. One that is given twice, in either direction, counts once. */
FM_CHECKED fm_status fm_wiring_make(fm_wiring *wiring, fm_arena *arena, size_t nodes, fm_list edges,
                                    fm_error *error);

/* The degree is below the number of nodes, and one of the two is even. */
typedef struct fm_wiring_draft {
    size_t nodes;
    size_t degree;
    fm_random random;
} fm_wiring_draft;

FM_CHECKED fm_status fm_wiring_draw_regular(fm_wiring *wiring, fm_arena *arena,
                                            fm_wiring_draft draft, fm_error *error);
FM_CHECKED fm_status fm_wiring_draw_small_world(fm_wiring *wiring, fm_arena *arena,
                                                fm_wiring_draft draft, double rewire,
                                                fm_error *error);

/* Counts the connected parts, and names the first few: "{1, 2, 3}, {4, 5}". */
FM_CHECKED fm_status fm_wiring_describe_parts(size_t *count, fm_buffer *text,
                                              const fm_wiring *wiring, fm_error *error);

#endif
