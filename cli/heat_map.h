/* Each node's classes in a terminal. It draws with shades, so it needs no colour. */
#ifndef FM_CLI_HEAT_MAP_H
#define FM_CLI_HEAT_MAP_H

#include "base/json.h"

/* More bins than this would not fit in a line. */
enum {
    FM_HEAT_MAP_BINS = 80
};

/* To standard output. `spread` is from fm_inspect_spread, of data with so many `classes`. */
FM_CHECKED fm_status fm_heat_map_print(const json_t *spread, size_t classes, fm_error *error);

#endif
