/* Some rows of a table or of images, as they are stored. */
#ifndef FM_MODELS_TREES_MATRIX_H
#define FM_MODELS_TREES_MATRIX_H

#include "base/memory.h"

typedef struct fm_matrix {
    const void *values; /* [any][columns]: floats, with NaN for what is missing; or bytes */
    bool has_bytes;
    size_t columns;
    const uint32_t *indices; /* of its rows among those; NULL for the first ones */
    size_t rows;
} fm_matrix;

/* Where a row starts in the values. */
static inline size_t fm_matrix_start(const fm_matrix *matrix, size_t row)
{
    return (matrix->indices ? matrix->indices[row] : row) * matrix->columns;
}

static inline float fm_matrix_at(const fm_matrix *matrix, size_t row, size_t column)
{
    const size_t at = fm_matrix_start(matrix, row) + column;
    return matrix->has_bytes ? (float)((const uint8_t *)matrix->values)[at]
                             : ((const float *)matrix->values)[at];
}

#endif
