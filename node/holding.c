#include "node/holding.h"

#include "data/schema.h"
#include "data/survey.h"

static fm_status add_survey(json_t *description, fm_rows training, fm_error *error)
{
    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, description, error));
    FM_TRY(fm_survey_add_rows(survey, training, error));

    /* Before they leave: a column of names or of free text is no one else's business. */
    FM_TRY(fm_survey_check(survey, error));
    return json_object_set_new(description, "survey", fm_survey_write(survey)) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}

fm_status fm_holding_load(fm_holding *holding, json_t **out, fm_holding_terms terms,
                          fm_error *error)
{
    fm_data_settings settings = terms.experiment->data;
    if (*fm_json_string(terms.known, "label"))
        settings.label = fm_json_string(terms.known, "label");
    FM_TRY(fm_data_load_own(&holding->data, terms.path, &settings,
                            json_object_get(terms.known, "columns"), error));
    if (holding->data->train.weights && !fm_experiment_has_trees(terms.experiment))
        return FM_REFUSE(error,
                         "the rows of %s have weights, and this run trains networks, which take "
                         "none; remove them, or have the run set data.weight to \"none\"",
                         terms.path);
    FM_TRY(fm_data_hash(&holding->digest, holding->data, error));
    FM_TRY(fm_partition_create_whole(&holding->partition, holding->data, &settings,
                                     terms.experiment->seed, error));

    fm_share share;
    FM_OWNED(fm_buffer) indices = {0};
    FM_TRY(fm_partition_share(&share, &indices, holding->partition, 1, error));
    if (terms.is_settled && fm_share_is_sorted(share, holding->data))
        fm_log_write(terms.log, FM_WARNING, "warning", NULL,
                     "%s is sorted by its labels, so its last rows, the holdout, are unlike the "
                     "rest; shuffle it",
                     terms.path);

    FM_OWNED(json_t) *description = fm_schema_write(holding->data);
    if (!description)
        return FM_FAIL(error, "out of memory");

    /* Whole queries are held out, so the aggregator cannot work out how many rows that is. */
    if (holding->data->ranking &&
        json_object_set_new(description, "holdout_rows",
                            json_integer((json_int_t)share.holdout.count)) != 0)
        return FM_FAIL(error, "out of memory");
    if (!terms.is_settled && fm_survey_is_needed(description))
        FM_TRY(add_survey(description, share.train, error));

    *out = FM_MOVE(description);
    return FM_OK;
}

void fm_holding_cleanup(fm_holding *holding)
{
    fm_partition_destroy(holding->partition);
    fm_data_destroy(holding->data);
}
