/* The points of a sweep: every combination of the values of --vary, for each of --seeds. */
#ifndef FM_CLI_GRID_H
#define FM_CLI_GRID_H

#include "cli/command.h"

enum {
    FM_MOST_POINTS = 100000
};

/*
 * A new array with an object for each point, from dotted keys to values. The seed changes most
 * slowly, so that a sweep that is cut short has some of every setting.
 */
FM_CHECKED fm_status fm_grid_expand(json_t **points, const fm_arguments *arguments,
                                    fm_error *error);

/* `fixed` and the point as one list of "KEY=VALUE", which `arena` owns. */
FM_CHECKED fm_status fm_grid_assignments(fm_list *out, json_t *point, fm_list fixed,
                                         fm_arena *arena, fm_error *error);

/* Appends "algorithm=fml seed=1". */
void fm_grid_describe(fm_buffer *out, json_t *point);

#endif
