/* The settings in which experiments differ. */
#ifndef FM_CLI_DIFFERENCES_H
#define FM_CLI_DIFFERENCES_H

#include "base/json.h"

/*
 * For an array of configs, a new array with an object for each: its values, under the keys that
 * --set takes, wherever they are not all the same. An option that only some kinds have, such as
 * algorithm.alpha, counts only if it differs among those.
 */
FM_CHECKED fm_status fm_differences_find(json_t **out, const json_t *configs, fm_error *error);

#endif
