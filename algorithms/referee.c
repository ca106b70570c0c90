#include "algorithms/referee.h"

static size_t batch_rows(const fm_referee *referee)
{
    return fm_desk_judging_rows(referee->context.setup->global.network);
}

fm_status fm_referee_open(fm_referee *referee, fm_aggregator_context context, const float *global,
                          fm_error *error)
{
    *referee = (fm_referee){context, .global = global};
    if (!fm_plan_has_global(&context.setup->experiment->plan))
        return FM_OK;

    referee->batches = fm_divide_up(context.test->rows, batch_rows(referee));
    FM_TRY(FM_NEW(referee->tallies, referee->batches, error));
    FM_TRY(fm_odds_open(&referee->odds, context.setup, context.test->rows, error));
    FM_TRY(FM_NEW(referee->desks, fm_pool_size(context.pool), error));

    for (size_t i = 0; referee->batches > 0 && i < fm_pool_size(context.pool); i++)
        FM_TRY(fm_desk_open_to_judge(&referee->desks[i], context.setup,
                                     context.setup->global.network, global, error));
    return FM_OK;
}

void fm_referee_cleanup(fm_referee *referee)
{
    for (size_t i = 0; referee->desks && i < fm_pool_size(referee->context.pool); i++)
        fm_desk_cleanup(&referee->desks[i]);
    fm_free(referee->desks);
    fm_free(referee->tallies);
    fm_odds_cleanup(&referee->odds);
}

size_t fm_referee_bytes(const fm_setup *setup, size_t threads)
{
    return threads * fm_desk_judging_bytes(setup, setup->global.network) +
           fm_odds_bytes(setup, setup->schema.test_rows);
}

static void score_batch(void *context, size_t index, size_t thread)
{
    const fm_referee *referee = context;
    const fm_rows rows = {referee->context.test, NULL, referee->context.test->rows};
    referee->tallies[index] =
        fm_desk_judge(&referee->desks[thread], &referee->odds, rows, index * batch_rows(referee));
}

fm_status fm_referee_test(void *half, fm_score *score, fm_error *error)
{
    fm_referee *referee = half;
    fm_pool_run(referee->context.pool, referee->batches, score_batch, referee);

    fm_tally tally = {0};
    for (size_t i = 0; i < referee->batches; i++)
        fm_tally_add(&tally, referee->tallies[i]);
    *score = fm_tally_score(tally, FM_GLOBAL, FM_TEST);
    return fm_odds_measure(score, &referee->odds, error);
}

fm_status fm_referee_hash(void *half, fm_digest *digest, fm_error *error)
{
    const fm_referee *referee = half;
    const fm_sharing *sharing = &referee->context.setup->sharing;
    return fm_tensors_hash(digest, sharing->tensors, sharing->tensor_count, referee->global, error);
}
