#include "algorithms/desk.h"

void fm_desk_cleanup(fm_desk *desk)
{
    fm_batch_cleanup(&desk->batch);
    fm_learner_cleanup(&desk->local);
    fm_learner_cleanup(&desk->meme);
    fm_buffer_cleanup(&desk->meme_weights);
    fm_buffer_cleanup(&desk->meme_state);
    fm_buffer_cleanup(&desk->order);
    fm_buffer_cleanup(&desk->slices);
    fm_buffer_cleanup(&desk->report);
    fm_buffer_cleanup(&desk->outgoing);
    fm_buffer_cleanup(&desk->undo);
    fm_packer_cleanup(&desk->packer);
    fm_odds_cleanup(&desk->odds);
}

/* Whole vectors of rows, and more of them while the activations stay near the L2 cache. */
size_t fm_desk_judging_rows(const fm_network *network)
{
    const size_t cache_floats = (size_t)1 << 19;
    size_t rows = 64;
    while (rows > 16 && rows * network->row_floats > cache_floats)
        rows /= 2;
    return rows;
}

size_t fm_desk_judging_bytes(const fm_setup *setup, const fm_network *network)
{
    const size_t rows = fm_desk_judging_rows(network);
    return fm_batch_bytes(setup, rows) + fm_workspace_bytes(network, &setup->kernels, rows);
}

fm_status fm_desk_open_to_judge(fm_desk *desk, const fm_setup *setup, const fm_network *network,
                                const float *weights, fm_error *error)
{
    const size_t rows = fm_desk_judging_rows(network);
    FM_TRY(fm_batch_open(&desk->batch, setup, rows, error));
    return fm_learner_open_to_judge(&desk->meme, network, &setup->kernels, weights, rows, error);
}

fm_tally fm_desk_judge(fm_desk *desk, const fm_odds *odds, fm_rows rows, size_t first)
{
    const fm_random unused = {0};
    desk->meme.tally = (fm_tally){0};
    fm_batch_fill(&desk->batch, rows, first, NULL, unused);
    fm_learner_forward(&desk->meme, desk->batch.input, desk->batch.labels, desk->batch.rows,
                       unused);
    fm_odds_note(odds, first, &desk->meme.output, desk->batch.labels);
    return desk->meme.tally;
}
