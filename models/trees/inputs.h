/* Some rows of a table or of images, as they are stored. */
#ifndef FM_MODELS_TREES_INPUTS_H
#define FM_MODELS_TREES_INPUTS_H

#include "base/memory.h"

typedef struct fm_inputs {
    const void *values; /* [any][columns]: floats, with NaN for what is missing; or bytes */
    bool has_bytes;
    size_t columns;
    const uint32_t *indices; /* of its rows among those; NULL for the first ones */
    size_t rows;
} fm_inputs;

/* Where a row starts in the values. */
static inline size_t fm_inputs_start(const fm_inputs *inputs, size_t row)
{
    return (inputs->indices ? inputs->indices[row] : row) * inputs->columns;
}

static inline float fm_inputs_at(const fm_inputs *inputs, size_t row, size_t column)
{
    const size_t at = fm_inputs_start(inputs, row) + column;
    return inputs->has_bytes ? (float)((const uint8_t *)inputs->values)[at]
                             : ((const float *)inputs->values)[at];
}

#endif
