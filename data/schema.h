/* What there is to know about some data without its rows: enough to build and to use a model. */
#ifndef FM_DATA_SCHEMA_H
#define FM_DATA_SCHEMA_H

#include "base/json.h"
#include "data/data.h"

typedef struct fm_schema {
    fm_shape input; /* of the network; a table's rows are encoded first */
    fm_encoding encoding;
    size_t classes; /* 0 in regression and ranking */
    fm_scale target;
    size_t values;             /* of a row as it is stored */
    const fm_columns *columns; /* borrowed from a table; NULL if the schema was only read */
    bool ranking;
    bool weighted;    /* some of the rows that are here have weights */
    size_t test_rows; /* that are here */
} fm_schema;

fm_schema fm_schema_of(const fm_data *data);

static inline size_t fm_schema_outputs(fm_schema schema)
{
    return fm_max(schema.classes, 1);
}

/* What a stored value is divided by before it is normalised. */
static inline double fm_encoding_divisor(fm_encoding encoding)
{
    return encoding == FM_PIXELS ? 255 : 1;
}

/*
 * A new {"input", "pixels", "classes", "train_rows", "test_rows"}; NULL if memory is short. "input"
 * is the shape of a stored row, or null for data that has none yet. A table also has "columns"
 * (columns.h) and "label", and regression "target". Those give only names and kinds until a survey
 * has concluded. Ranking has a "target" that scales nothing, and "ranking": true.
 */
json_t *fm_schema_write(const fm_data *data);

/*
 * The functions below check all that they read, so it may come from the network. A refusal changes
 * nothing, and its message is printable and under 200 bytes long.
 */

/* Refuses a schema that has no shape or no class yet. */
FM_CHECKED fm_status fm_schema_read(fm_schema *schema, json_t *object, fm_error *error);

/*
 * Whether a node's data, `offered`, fits a run's, `agreed`: it must have the same shape and
 * encoding, and unless `widens`, no other classes. New classes are sorted into `agreed`, which can
 * change the places of the old ones. If `agreed` has no shape yet, it takes shape and encoding from
 * `offered`, with or without `widens`. Its other members stay as they are.
 */
FM_CHECKED fm_status fm_schema_admit(json_t *agreed, json_t *offered, bool widens, fm_error *error);

/*
 * Gives `data` the classes, categories and scales of `schema`, and if it has no shape yet, that
 * too. Refuses another shape or encoding, and a schema that lacks one of the classes that `data`
 * has now.
 */
FM_CHECKED fm_status fm_data_relabel(fm_data *data, json_t *schema, fm_error *error);

#endif
