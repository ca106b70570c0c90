/* Moving rows between data sets, while they are being loaded. */
#ifndef FM_DATA_ROWS_H
#define FM_DATA_ROWS_H

#include "data/dataset.h"

void fm_dataset_cleanup(fm_dataset *dataset);

/*
 * Moves the rows marked in `moves` to the empty `to`, without their groups. Both keep their order.
 */
FM_CHECKED fm_status fm_dataset_move(fm_dataset *to, fm_dataset *from, const bool *moves,
                                     fm_error *error);

/* Data sets of one shape on their way to being one, each a group. Starts as {0}. */
typedef struct fm_stock {
    fm_dataset first; /* for its shape; it holds nothing */
    size_t rows;
    fm_buffer values;
    fm_buffer labels;
    fm_buffer groups;
} fm_stock;

FM_CHECKED fm_status fm_stock_add(fm_stock *stock, const fm_dataset *part, uint32_t group,
                                  fm_error *error);

/* Hands all that it holds to the empty `dataset`. */
void fm_stock_take(fm_dataset *dataset, fm_stock *stock);
void fm_stock_cleanup(fm_stock *stock);

#endif
