/*
 * LightGBM's text model: a header and then the trees, each as lines of KEY=VALUE. A list has spaces
 * between its items. Numbers are read and written in the C locale.
 *
 * The header of a file that fedmeme wrote has one more key, `fedmeme`, which LightGBM passes over.
 * It holds the forest's notes as JSON.
 */
#ifndef FM_MODELS_TREES_FOREST_TEXT_H
#define FM_MODELS_TREES_FOREST_TEXT_H

#include "models/trees/forest.h"

/* By its first line. */
bool fm_forest_is_text(fm_bytes text);

/* Checks all of `text`, which may come from anyone. The forest comes prepared for plain floats. */
FM_CHECKED fm_status fm_forest_read(fm_forest *forest, fm_bytes text, fm_error *error);

/* Appends to `text`. */
FM_CHECKED fm_status fm_forest_write(fm_buffer *text, const fm_forest *forest, fm_error *error);

#endif
