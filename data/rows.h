/* Moving rows between data sets, while they are being loaded. */
#ifndef FM_DATA_ROWS_H
#define FM_DATA_ROWS_H

#include "data/dataset.h"

void fm_dataset_cleanup(fm_dataset *dataset);

/* With no rows yet. */
static inline fm_dataset fm_table_of(const fm_columns *columns)
{
    return (fm_dataset){
        .shape = fm_shape_flat(columns->count), .encoding = FM_FLOATS, .columns = columns};
}

/* Keeps at most `limit` rows, and of queries only whole ones. Refuses if that leaves none. */
FM_CHECKED fm_status fm_dataset_cut(fm_dataset *dataset, size_t limit, fm_error *error);

/* Moves the rows marked in `moves` to the empty `to`, in order and without their groups. */
FM_CHECKED fm_status fm_dataset_move(fm_dataset *to, fm_dataset *from, const bool *moves,
                                     fm_error *error);

/* Drops all but the rows marked in `stays`. */
void fm_dataset_keep(fm_dataset *dataset, const bool *stays);

/* Rows of one shape on their way to being a data set. Starts as {0}. */
typedef struct fm_stock {
    fm_dataset first; /* for its shape; it holds nothing */
    size_t rows;
    fm_buffer values;
    fm_buffer labels;

    /* Each has 4 bytes a row, if a reader has asked for it. */
    bool has_groups, has_weights, has_queries;
    fm_buffer groups, weights, queries;
} fm_stock;

/* Adds a whole data set, as one group, whose queries are its own. */
FM_CHECKED fm_status fm_stock_add(fm_stock *stock, const fm_dataset *part, uint32_t group,
                                  fm_error *error);

/*
 * For readers, which set `first`, write rows into the buffers and count them in `rows`. Makes room
 * for `wanted` rows, or as many as fit in memory, and refuses if that is under `needed`.
 */
FM_CHECKED fm_status fm_stock_reserve(fm_stock *stock, size_t needed, size_t wanted,
                                      fm_error *error);

static inline size_t fm_stock_room(const fm_stock *stock)
{
    return stock->labels.size / sizeof(uint32_t);
}

/* Hands all that it holds to the empty `dataset`. */
void fm_stock_take(fm_dataset *dataset, fm_stock *stock);
void fm_stock_cleanup(fm_stock *stock);

#endif
