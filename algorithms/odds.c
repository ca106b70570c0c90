#include "algorithms/odds.h"

#include "models/measure.h"

static size_t rows_to_keep(const fm_setup *setup, size_t rows)
{
    return setup->schema.classes == 2 ? rows : 0;
}

size_t fm_odds_bytes(const fm_setup *setup, size_t rows)
{
    const size_t kept = rows_to_keep(setup, rows);
    return kept * (sizeof(double) + sizeof(uint32_t)) + fm_measure_auc_bytes(kept);
}

fm_status fm_odds_open(fm_odds *odds, const fm_setup *setup, size_t rows, fm_error *error)
{
    odds->rows = rows_to_keep(setup, rows);
    if (odds->rows == 0)
        return FM_OK;

    FM_TRY(fm_buffer_resize(&odds->values, rows * sizeof(double), error));
    return fm_buffer_resize(&odds->labels, rows * sizeof(uint32_t), error);
}

void fm_odds_cleanup(fm_odds *odds)
{
    fm_buffer_cleanup(&odds->values);
    fm_buffer_cleanup(&odds->labels);
}

void fm_odds_note(const fm_odds *odds, size_t first, const fm_output *output,
                  const uint32_t *labels)
{
    if (odds->rows == 0)
        return;

    FM_ASSERT(first + output->rows <= odds->rows);
    double *values = odds->values.data;
    for (size_t row = 0; row < output->rows; row++)
        values[first + row] = fm_output_odds(output, row);
    memcpy((uint32_t *)odds->labels.data + first, labels, output->rows * sizeof *labels);
}

fm_status fm_odds_measure(fm_score *score, const fm_odds *odds, fm_error *error)
{
    const fm_truth truth = {FM_GOAL_BINARY, 1, odds->rows, .labels = odds->labels.data};
    return isfinite(score->loss) ? fm_measure_auc(score, odds->values.data, &truth, error) : FM_OK;
}
