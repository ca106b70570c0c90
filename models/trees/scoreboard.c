#include "models/trees/scoreboard.h"

#include <string.h>

void fm_scoreboard_cleanup(fm_scoreboard *board)
{
    fm_buffer_cleanup(&board->binned.bins);
    fm_placement_cleanup(&board->placement);
    fm_buffer_cleanup(&board->scores);
}

static fm_status begin(fm_scoreboard *board, const fm_grove *grove, const fm_inputs *inputs,
                       fm_error *error)
{
    if (grove->columns != inputs->columns)
        return FM_REFUSE(error, "the trees are for %zu columns, and the rows have %zu",
                         grove->columns, inputs->columns);

    const size_t row_bytes = grove->outputs * sizeof(double);
    fm_placement_forget(&board->placement);
    FM_TRY(fm_binned_fill(&board->binned, inputs, grove->features, error));
    FM_TRY(fm_buffer_resize(&board->scores, fm_multiply(inputs->rows, row_bytes), error));

    for (size_t row = 0; row < inputs->rows; row++)
        memcpy((char *)board->scores.data + row * row_bytes, grove->starts, row_bytes);
    board->size = grove->trees_at;
    board->trees = 0;
    return FM_OK;
}

static fm_status add_tree(fm_scoreboard *board, const fm_stem *stem, size_t outputs,
                          fm_error *error)
{
    FM_OWNED_MEMORY fm_bud *leaves = NULL;
    FM_TRY(FM_NEW(leaves, stem->count + 1, error));
    fm_stem_leaves(leaves, stem);

    const fm_cuts cuts = {fm_stem_branchings(stem), sizeof(fm_branching), stem->count};
    FM_TRY(fm_placement_follow(&board->placement, &board->binned, FM_ALL_ROWS, cuts, error));

    double *scores = board->scores.data;
    const size_t output = board->trees++ % outputs;
    for (size_t leaf = 0; leaf <= stem->count; leaf++) {
        const uint32_t *rows = fm_placement_rows(&board->placement, leaf);
        for (size_t i = 0; i < fm_placement_leaf(&board->placement, leaf).count; i++)
            scores[rows[i] * outputs + output] += leaves[leaf].value;
    }
    return FM_OK;
}

fm_status fm_scoreboard_follow(fm_scoreboard *board, const fm_grove *grove, const fm_inputs *inputs,
                               fm_error *error)
{
    if (board->size == 0)
        FM_TRY(begin(board, grove, inputs, error));

    for (const fm_stem *stem; (stem = fm_grove_next(grove, &board->size));)
        FM_TRY(add_tree(board, stem, grove->outputs, error));
    return FM_OK;
}

size_t fm_scoreboard_bytes(size_t rows, fm_grove_head head)
{
    return rows * (head.columns + head.outputs * sizeof(double) + 2 * sizeof(uint32_t));
}
