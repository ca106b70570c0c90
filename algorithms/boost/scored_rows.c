#include "algorithms/boost/scored_rows.h"

#include "models/measure.h"

#include <string.h>

enum {
    ITEM_BYTES = 4 /* of a label, a weight and a query alike */
};

void fm_scored_rows_cleanup(fm_scored_rows *scored)
{
    fm_scoreboard_cleanup(&scored->board);
    fm_buffer_cleanup(&scored->labels);
    fm_buffer_cleanup(&scored->weights);
    fm_buffer_cleanup(&scored->queries);
}

size_t fm_scored_rows_bytes(const fm_setup *setup, size_t rows)
{
    return fm_scoreboard_bytes(rows, fm_boost_head(setup)) + 3 * rows * ITEM_BYTES;
}

/* Leaves `copy` without data if there are no `items`. */
static fm_status gather(fm_buffer *copy, const void *items, fm_rows rows, fm_error *error)
{
    if (!items)
        return FM_OK;

    FM_TRY(fm_buffer_resize(copy, rows.count * ITEM_BYTES, error));
    for (size_t place = 0; place < rows.count; place++)
        memcpy((char *)copy->data + place * ITEM_BYTES,
               (const char *)items + fm_rows_at(rows, place) * ITEM_BYTES, ITEM_BYTES);
    return FM_OK;
}

fm_status fm_scored_rows_open(fm_scored_rows *scored, const fm_setup *setup, fm_rows rows,
                              fm_error *error)
{
    if (scored->truth.outputs > 0)
        return FM_OK;

    FM_TRY(gather(&scored->labels, rows.dataset->labels, rows, error));
    FM_TRY(gather(&scored->weights, rows.dataset->weights, rows, error));
    FM_TRY(gather(&scored->queries, rows.dataset->queries, rows, error));
    scored->truth = (fm_truth){setup->goal,
                               fm_boost_head(setup).outputs,
                               rows.count,
                               .labels = scored->labels.data,
                               .weights = scored->weights.data,
                               .queries = scored->queries.data};
    return FM_OK;
}

fm_status fm_scored_rows_follow(fm_scored_rows *scored, const fm_grove_copy *copy,
                                const fm_setup *setup, fm_rows rows, fm_error *error)
{
    FM_TRY(fm_scored_rows_open(scored, setup, rows, error));
    if (!fm_grove_copy_has(copy, scored->followed))
        scored->board.size = 0;
    scored->followed = copy->version;

    const fm_inputs inputs = fm_boost_inputs(rows);
    return fm_scoreboard_follow(&scored->board, &copy->grove, &inputs, error);
}

fm_status fm_scored_rows_score(fm_score *score, const fm_scored_rows *scored, const fm_setup *setup,
                               fm_error *error)
{
    /* Sorting all training rows for an AUC would take longer than growing the tree. */
    const bool sorts = score->split != FM_TRAIN || setup->goal == FM_GOAL_RANKING;
    return fm_measure(score, scored->board.scores.data, &scored->truth,
                      sorts ? setup->experiment->eval.k : 0, error);
}
