/* What there is to know about some data without its rows: enough to build and to use a model. */
#ifndef FM_DATA_SCHEMA_H
#define FM_DATA_SCHEMA_H

#include "base/json.h"
#include "data/data.h"

typedef struct fm_schema {
    fm_shape input;
    fm_encoding encoding;
    size_t classes;
} fm_schema;

static inline fm_schema fm_schema_of(const fm_data *data)
{
    return (fm_schema){data->train.shape, data->train.encoding, data->classes};
}

/* What a stored value is divided by before it is normalised. */
static inline double fm_encoding_divisor(fm_encoding encoding)
{
    return encoding == FM_PIXELS ? 255 : 1;
}

/* A new {"input", "pixels", "classes", "train_rows", "test_rows"}; NULL if memory is short. */
json_t *fm_schema_write(const fm_data *data);
FM_CHECKED fm_status fm_schema_read(fm_schema *schema, json_t *object, fm_error *error);

#endif
