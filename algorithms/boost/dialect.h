/*
 * An experiment with trees, as its JSON may say it: with LightGBM's aliases, with that program's
 * defaults, and with either of `model` and `algorithm` standing for both.
 */
#ifndef FM_ALGORITHMS_BOOST_DIALECT_H
#define FM_ALGORITHMS_BOOST_DIALECT_H

#include "base/json.h"

bool fm_dialect_applies(json_t *experiment);

/*
 * Drops from such an experiment the keys that most files for networks have, and on which nothing
 * but their training depends. Adds a line to `warnings` for each.
 */
void fm_dialect_pass_over(fm_buffer *warnings, json_t *experiment);

/*
 * Rewrites such an experiment in the keys of the option tables, and refuses those that are for
 * networks. Leaves any other as it is.
 */
FM_CHECKED fm_status fm_dialect_translate(json_t *experiment, fm_error *error);

/* Takes the keys for networks out of one that was written with every default. */
void fm_dialect_prune(json_t *experiment);

#endif
