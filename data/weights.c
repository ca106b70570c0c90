#include "data/weights.h"

#include "data/side_file.h"

#include <float.h>

fm_status fm_weight_check(double weight, fm_error *error)
{
    if (isnan(weight))
        return FM_REFUSE(error, "the weight is missing; fill it in or drop the row");
    if (weight < 0 || weight > FLT_MAX)
        return FM_REFUSE(error, "the weight is %g; expected 0 or more, that a 32-bit float holds",
                         weight);
    return FM_OK;
}

static fm_status read_beside(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    FM_OWNED(fm_side_file) side = {0};
    FM_TRY(fm_side_file_read(&side, path, FM_WEIGHT_SUFFIX, fm_weight_check, error));
    if (side.path.size == 0 || fm_excerpt_is_second_part(excerpt))
        return FM_OK;

    const bool has_more = dataset->rows == excerpt->limit;
    if (side.count < dataset->rows || (side.count > dataset->rows && !has_more))
        return FM_REFUSE(error, "%s has %s, but %s has %s%s; give one weight a line for each row",
                         fm_buffer_text(&side.path), fm_text_amount(side.count, "weight").text,
                         path, has_more ? "at least " : "",
                         fm_text_amount(dataset->rows, "row").text);

    FM_TRY(FM_NEW(dataset->weights, dataset->rows, error));
    for (size_t row = 0; row < dataset->rows; row++)
        dataset->weights[row] = (float)((const double *)side.numbers.data)[row];
    return FM_OK;
}

static bool all_weigh(const fm_dataset *dataset, float weight)
{
    for (size_t row = 0; row < dataset->rows; row++)
        if (dataset->weights[row] != weight)
            return false;
    return true;
}

fm_status fm_weights_complete(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    if (!dataset->weights && fm_excerpt_takes_weights(excerpt))
        FM_TRY(read_beside(dataset, excerpt, error));

    const char *column = fm_weight_column(excerpt->settings);
    if (!dataset->weights && column && excerpt->classes && !excerpt->test && dataset->rows > 0)
        return FM_REFUSE(error,
                         "data.weight: %s has no column or array \"%.95s\"; put one weight a line "
                         "in a file of that name with " FM_WEIGHT_SUFFIX " added",
                         excerpt->files.values, column);

    if (dataset->weights && !column && all_weigh(dataset, 1))
        fm_free(FM_MOVE(dataset->weights));
    return FM_OK;
}

fm_status fm_weights_check_any(const fm_dataset *dataset, const char *which, fm_error *error)
{
    if (dataset->weights && dataset->rows > 0 && all_weigh(dataset, 0))
        return FM_REFUSE(error, "all %s rows weigh 0; correct them, or set data.weight to \"none\"",
                         which);
    return FM_OK;
}
