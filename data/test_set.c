#include "data/test_set.h"

#include "base/random.h"
#include "data/rows.h"
#include "data/sites.h"

static fm_status take_group(fm_data *data, const char *group, fm_error *error)
{
    FM_OWNED_MEMORY bool *moves = NULL;
    FM_TRY(FM_NEW(moves, data->train.rows, error));
    FM_TRY(fm_sites_mark(moves, data, group, error));

    FM_TRY(fm_dataset_move(&data->test, &data->train, moves, error));
    return data->train.rows > 0 ? FM_OK : FM_REFUSE(error, "it leaves no rows to train on");
}

static fm_status take_share(fm_data *data, double share, fm_error *error)
{
    const size_t rows = data->train.rows;
    FM_OWNED_MEMORY bool *moves = NULL;
    FM_TRY(FM_NEW(moves, rows, error));

    /* Not by the experiment's seed, so that runs of several seeds are judged on the same rows. */
    fm_random random = fm_random_stream(0, FM_FOR_TEST_SHARE, 0, 0);
    size_t left = fm_dataset_count_queries(&data->train);
    size_t wanted = (size_t)((double)left * share);
    for (size_t row = 0; row < rows; row++) {
        const bool starts = fm_dataset_starts_query(&data->train, row);
        moves[row] = starts ? fm_random_below(&random, left--) < wanted : moves[row - 1];
        wanted -= starts && moves[row];
    }
    return fm_dataset_move(&data->test, &data->train, moves, error);
}

fm_status fm_test_set_complete(fm_data *data, const fm_data_settings *settings, fm_error *error)
{
    const fm_grouping *grouping = fm_partition_grouping(settings);
    const char *group = grouping ? grouping->test : NULL;
    if (group && data->test.rows > 0)
        return FM_REFUSE(
            error, "data.partition.test: there is a test set already; leave out one of the two");
    if (data->test.rows > 0)
        return FM_OK;

    data->test_is_share = !group;
    if (group)
        FM_TRY_IN(take_group(data, group, error), error, "data.partition.test");
    else
        FM_TRY(take_share(data, settings->test_share, error));
    if (settings->test_limit > 0)
        FM_TRY_IN(fm_dataset_cut(&data->test, settings->test_limit, error), error,
                  "data.test_limit");
    return FM_OK;
}
