#include "algorithms/boost/patch.h"

#include "models/measure.h"

#include <string.h>

enum {
    ITEM_BYTES = 4 /* of a label, a weight and a query alike */
};

void fm_patch_cleanup(fm_patch *patch)
{
    fm_scoreboard_cleanup(&patch->board);
    fm_buffer_cleanup(&patch->labels);
    fm_buffer_cleanup(&patch->weights);
    fm_buffer_cleanup(&patch->queries);
}

size_t fm_patch_bytes(const fm_setup *setup, size_t rows)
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

fm_status fm_patch_open(fm_patch *patch, const fm_setup *setup, fm_rows rows, fm_error *error)
{
    if (patch->truth.outputs > 0)
        return FM_OK;

    FM_TRY(gather(&patch->labels, rows.dataset->labels, rows, error));
    FM_TRY(gather(&patch->weights, rows.dataset->weights, rows, error));
    FM_TRY(gather(&patch->queries, rows.dataset->queries, rows, error));
    patch->truth = (fm_truth){setup->goal,
                              fm_boost_head(setup).outputs,
                              rows.count,
                              .labels = patch->labels.data,
                              .weights = patch->weights.data,
                              .queries = patch->queries.data};
    return FM_OK;
}

fm_status fm_patch_follow(fm_patch *patch, const fm_copy *copy, const fm_setup *setup, fm_rows rows,
                          fm_error *error)
{
    FM_TRY(fm_patch_open(patch, setup, rows, error));
    if (!fm_copy_has(copy, patch->followed))
        patch->board.size = 0;
    patch->followed = copy->version;

    const fm_inputs inputs = fm_boost_inputs(rows);
    return fm_scoreboard_follow(&patch->board, &copy->grove, &inputs, error);
}

fm_status fm_patch_score(fm_score *score, const fm_patch *patch, const fm_setup *setup,
                         fm_error *error)
{
    /* Sorting all training rows for an AUC would take longer than growing the tree. */
    const bool sorts = score->split != FM_TRAIN || setup->goal == FM_GOAL_RANKING;
    return fm_measure(score, patch->board.scores.data, &patch->truth,
                      sorts ? setup->experiment->eval.k : 0, error);
}
