/* The `data` section of an experiment, guessed from the data itself. */
#ifndef FM_DATA_GUESS_H
#define FM_DATA_GUESS_H

#include "data/data.h"

/* Columns that the user has named, by name or by their place from 1. */
typedef struct fm_hints {
    const char *label;
    const char *site;
    fm_list ignore; /* of const char *; besides those that are guessed */
} fm_hints;

/*
 * Adds to `section` what it lacks of "label", "task", "ignore", "categorical", "images" and
 * "partition", and loads the data by the result. Its relative paths start at `folder`. Each choice
 * adds a [subject, sentence] to the list `notes`.
 */
FM_CHECKED fm_status fm_guess_data(fm_data **out, json_t *section, json_t *notes,
                                   const char *folder, fm_hints hints, fm_error *error);

/* Adds to such a list. The sentence may be in any encoding. */
FM_CHECKED FM_PRINTF(4) fm_status
    fm_guess_note(json_t *notes, fm_error *error, const char *subject, const char *format, ...);

#endif
