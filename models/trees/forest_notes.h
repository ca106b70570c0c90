/*
 * What a forest's file says of its classes and its rows.
 *
 * Its `preprocessing` has "columns" and "reading" as a network's does (models/model_file.h), though
 * a forest takes a row as it is stored. If fedmeme wrote the file, it also has "input", the shape
 * of that row, and "pixels". If LightGBM did, it has neither, and there is no `origin`.
 */
#ifndef FM_MODELS_TREES_FOREST_NOTES_H
#define FM_MODELS_TREES_FOREST_NOTES_H

#include "models/model_file.h"

/*
 * Where all of a column's categories are codes, whole numbers from 0 to 32,767, LightGBM's users
 * give it those, and not their places. This numbers such categories by their codes, in `features`
 * and in `columns`, a list as in the notes, which then also has the codes in between.
 */
FM_CHECKED fm_status fm_features_adopt_codes(fm_feature *features, size_t count, json_t *columns,
                                             fm_error *error);

/* Keeps `notes` in the forest, and says as much of them as it can in LightGBM's own terms too. */
FM_CHECKED fm_status fm_forest_annotate(fm_forest *forest, fm_model_notes notes, fm_error *error);

/*
 * New references, also after a failure: to the notes that were kept, or else to what LightGBM's own
 * terms tell. Classes are then numbers from 0.
 */
FM_CHECKED fm_status fm_forest_notes(fm_model_notes *notes, const fm_forest *forest,
                                     fm_error *error);

#endif
