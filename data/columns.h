/*
 * The columns of a table, and how its rows become a network's input.
 *
 * A row has one float for each column: a number in the file's own units, or the number of a
 * category among its column's; NaN where the value is missing. In the input a number is
 * standardised, a category is one-hot, and what is missing is all zeros.
 *
 * As JSON a column is {"name", "mean", "std"} or {"name", "categories": [...]}.
 */
#ifndef FM_DATA_COLUMNS_H
#define FM_DATA_COLUMNS_H

#include "data/classes.h"

enum {
    FM_MOST_COLUMNS = 1 << 16
};

typedef struct fm_table_column {
    fm_phrase name;
    fm_classes *categories; /* NULL for a column of numbers */
    fm_scale scale;
} fm_table_column;

/* Starts as {0}. */
typedef struct fm_columns {
    size_t count;
    fm_phrase label; /* the name of the column that the labels came from; may be empty */

    fm_classes names;
    fm_buffer items;
} fm_columns;

void fm_columns_cleanup(fm_columns *columns);

static inline fm_table_column *fm_columns_at(const fm_columns *columns, size_t index)
{
    return (fm_table_column *)columns->items.data + index;
}

/* A name is what a class's may be. A column without one goes by its place in the file, from "1". */
FM_CHECKED fm_status fm_columns_add(fm_columns *columns, const char *name, bool categorical,
                                    fm_error *error);
bool fm_columns_find(size_t *index, const fm_columns *columns, const char *name);

/* Gives a column of numbers categories in their place, none so far. */
FM_CHECKED fm_status fm_column_make_categorical(fm_table_column *column, fm_error *error);

/* What a row holds for `category`, which is added to the column if it is new. */
FM_CHECKED fm_status fm_column_take(float *value, fm_table_column *column, const char *category,
                                    fm_error *error);

/* A new list; NULL if memory is short. Unless `whole`, it gives only the names and kinds. */
json_t *fm_columns_write(const fm_columns *columns, bool whole);

/* Adds those of a list, which may come from anyone. */
FM_CHECKED fm_status fm_columns_read(fm_columns *columns, const json_t *list, fm_error *error);

/* The floats of the input. */
size_t fm_columns_width(const fm_columns *columns);
void fm_columns_encode(float *input, const fm_columns *columns, const float *row);

/* Refuses other names or kinds, or another order. */
FM_CHECKED fm_status fm_columns_check_alike(const fm_columns *own, const fm_columns *wanted,
                                            fm_error *error);

/*
 * Turns `count` rows of `from` into rows of `to`, in place, matching by name; `from` has all that
 * `to` has. A category that `to` lacks is added to it if `adds`, and is otherwise missing.
 */
FM_CHECKED fm_status fm_columns_convert(float *rows, size_t count, const fm_columns *from,
                                        fm_columns *to, bool adds, fm_error *error);

#endif
