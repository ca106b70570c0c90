#include "algorithms/referee.h"

static size_t batch_rows(const fm_referee *referee)
{
    return fm_desk_judging_rows(referee->context.setup->global.network);
}

fm_status fm_referee_open(fm_referee *referee, fm_aggregator_context context, const float *weights,
                          fm_error *error)
{
    referee->context = context;
    referee->batches = fm_divide_up(context.test->rows, batch_rows(referee));
    FM_TRY(FM_NEW(referee->tallies, referee->batches, error));
    FM_TRY(FM_NEW(referee->desks, fm_pool_size(context.pool), error));

    for (size_t i = 0; referee->batches > 0 && i < fm_pool_size(context.pool); i++)
        FM_TRY(fm_desk_open_to_judge(&referee->desks[i], context.setup,
                                     context.setup->global.network, weights, error));
    return FM_OK;
}

void fm_referee_cleanup(fm_referee *referee)
{
    for (size_t i = 0; referee->desks && i < fm_pool_size(referee->context.pool); i++)
        fm_desk_cleanup(&referee->desks[i]);
    fm_free(referee->desks);
    fm_free(referee->tallies);
}

static void score_batch(void *context, size_t index, size_t thread)
{
    const fm_referee *referee = context;
    const fm_rows rows = {referee->context.test, NULL, referee->context.test->rows};
    referee->tallies[index] =
        fm_desk_judge(&referee->desks[thread], rows, index * batch_rows(referee));
}

fm_score fm_referee_score(fm_referee *referee)
{
    fm_pool_run(referee->context.pool, referee->batches, score_batch, referee);

    fm_tally tally = {0};
    for (size_t i = 0; i < referee->batches; i++)
        fm_tally_add(&tally, referee->tallies[i]);
    return fm_tally_score(tally, FM_GLOBAL, FM_TEST);
}
