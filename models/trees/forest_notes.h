/*
 * What a forest's file says of its classes and its rows.
 *
 * Its `preprocessing` has "columns" and "reading" as a network's does (models/model_file.h), though
 * a forest takes a row as it is stored. If fedmeme wrote the file, it also has "input", the shape of
 * that row, and "pixels". If LightGBM did, it has neither, and there is no `origin`.
 */
#ifndef FM_MODELS_TREES_FOREST_NOTES_H
#define FM_MODELS_TREES_FOREST_NOTES_H

#include "models/model_file.h"

/* Keeps `notes` in the forest, and says as much of them as it can in LightGBM's own terms too. */
FM_CHECKED fm_status fm_forest_annotate(fm_forest *forest, fm_model_notes notes, fm_error *error);

/*
 * New references, also after a failure: to the notes that were kept, or else to what LightGBM's own
 * terms tell. Classes are then numbers from 0.
 */
FM_CHECKED fm_status fm_forest_notes(fm_model_notes *notes, const fm_forest *forest,
                                     fm_error *error);

#endif
