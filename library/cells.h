/* A table's cells in memory, read as those of a CSV file would be. */
#ifndef FM_LIBRARY_CELLS_H
#define FM_LIBRARY_CELLS_H

#include "base/json.h"
#include "data/columns.h"

typedef struct fm_cells {
    const char *const *header; /* [width] */
    const char *const *texts;  /* [rows][width] */
    size_t rows;
    size_t width;
} fm_cells;

/*
 * Fills `values`, [rows][columns], as data/columns.h lays rows out. `columns` are those of a model
 * file's `preprocessing`. Adds to `unseen` the cells whose category they lack.
 */
FM_CHECKED fm_status fm_cells_read(float *values, size_t *unseen, fm_cells cells,
                                   const fm_columns *columns, const json_t *preprocessing,
                                   fm_error *error);

#endif
