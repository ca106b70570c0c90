/*
 * A model file put to use on rows in memory. Rows are raw, as in the data that it was trained on:
 * the file knows how to scale and encode them. A model belongs to one thread at a time.
 *
 * The structs that the library hands out are its own, and a later release may add to their ends.
 */
#ifndef FEDMEME_TRAINED_H
#define FEDMEME_TRAINED_H

#include <fedmeme/api.h>
#include <fedmeme/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fm_trained fm_trained;

/* What a model takes and gives. */
typedef struct fm_signature {
    bool takes_pixels;
    size_t row_size; /* a table's columns, or else channels * height * width */
    size_t channels; /* these three are 0 for flat rows */
    size_t height;
    size_t width;
    const char *const *column_names; /* [row_size] for a table; else NULL */

    size_t outputs;
    const char *const *class_names; /* [outputs]; NULL in regression and ranking, which have one */
} fm_signature;

typedef struct fm_answers {
    size_t rows;
    const float *values; /* [rows][outputs]: probabilities, or else the label or the row's score */
    const size_t *classes; /* [rows]: the likeliest, as a place in class_names; or NULL as that */
    size_t unseen; /* cells whose category the model has never seen, and so took as missing */
} fm_answers;

/* From a file that `fedmeme export`, fm_simulation_export or LightGBM wrote. It needs no plugin. */
FM_API fm_status fm_trained_load(fm_trained **out, const char *path, fm_error *error);
FM_API void fm_trained_destroy(fm_trained *model); /* takes NULL */

/* Lasts as long as the model. */
FM_API const fm_signature *fm_trained_signature(const fm_trained *model);

/*
 * Each of these three takes [rows][row_size], and refuses rows unlike the model's own. The answers
 * last until the model's next prediction.
 */

/* From 0 to 255. An image lies as [channels][height][width]. */
FM_API fm_status fm_trained_predict_pixels(const fm_answers **out, fm_trained *model,
                                           const uint8_t *pixels, size_t rows, size_t row_size,
                                           fm_error *error);

/* For a table without categories, in the order of its columns and with NaN for what is missing. */
FM_API fm_status fm_trained_predict_numbers(const fm_answers **out, fm_trained *model,
                                            const float *numbers, size_t rows, size_t row_size,
                                            fm_error *error);

/*
 * A table's cells in UTF-8, as in a CSV file with decimal points; NULL is missing too. `header`
 * names the `row_size` columns. They may have any order, and those that the model lacks are passed
 * over.
 */
FM_API fm_status fm_trained_predict_cells(const fm_answers **out, fm_trained *model,
                                          const char *const *header, const char *const *cells,
                                          size_t rows, size_t row_size, fm_error *error);

#endif
