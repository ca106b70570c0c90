#include "aggregator/agreement.h"

#include "data/survey.h"

json_t *fm_agreement_begin(const fm_data *data, const fm_data_settings *settings)
{
    FM_OWNED(json_t) *agreement = fm_schema_write(data);
    const bool unknown =
        fm_data_is_on_nodes(settings) && (settings->classes.count == 0 || data->test.rows == 0);
    if (!unknown && !fm_survey_is_needed(agreement))
        return FM_MOVE(agreement);

    FM_OWNED(json_t) *more = json_pack("{sb s{}}", "open", true, "nodes");
    return json_object_update(agreement, more) == 0 ? FM_MOVE(agreement) : NULL;
}

bool fm_agreement_is_open(const json_t *agreement)
{
    return json_is_true(json_object_get(agreement, "open"));
}

static bool widens(const json_t *agreement, const fm_data_settings *settings)
{
    return fm_agreement_is_open(agreement) && fm_data_is_on_nodes(settings) &&
           settings->classes.count == 0;
}

/* What the next node that is there has said, from `*place` in the registry on; or NULL. */
static json_t *next_word(const json_t *agreement, const fm_registry *registry, size_t *place)
{
    const fm_enrolment *all = registry->enrolments.data;
    while (*place < registry->enrolments.size / sizeof *all) {
        const fm_enrolment *node = &all[(*place)++];
        json_t *word = json_object_get(json_object_get(agreement, "nodes"),
                                       fm_phrase_of("%zu", node->node).text);
        if (word && fm_enrolment_is_present(node))
            return word;
    }
    return NULL;
}

/* Where only another node's word stands against `offered`, either may be the one that is wrong. */
static void name_witness(fm_error *error, json_t *agreement, json_t *offered, bool may_widen,
                         const fm_enrolment *witness)
{
    fm_error cause;
    FM_OWNED(json_t) *alone = json_copy(agreement);
    if (!alone || !*witness->name || fm_schema_admit(alone, offered, may_widen, &cause) != FM_OK)
        return;

    cause = *error;
    fm_error_set(error, "%s; the run has that from %s, so if that node is wrong, stop it",
                 cause.message, witness->name);
}

fm_status fm_agreement_check(json_t *agreement, json_t *offered, const fm_registry *registry,
                             const fm_data_settings *settings, fm_error *error)
{
    FM_OWNED(json_t) *trial = json_copy(agreement);
    if (!trial)
        return FM_FAIL(error, "out of memory");

    /* Those that are there fit each other, so one speaks for all. */
    size_t place = 0;
    json_t *other = next_word(agreement, registry, &place);
    const bool may_widen = widens(agreement, settings);
    if (other)
        FM_TRY(fm_schema_admit(trial, other, may_widen, error));

    const fm_status status = fm_schema_admit(trial, offered, may_widen, error);
    if (status == FM_INVALID && other)
        name_witness(error, agreement, offered, may_widen,
                     (const fm_enrolment *)registry->enrolments.data + place - 1);
    FM_TRY(status);
    if (!fm_agreement_is_open(agreement) || !fm_survey_is_needed(trial))
        return FM_OK;

    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, trial, error));
    FM_TRY(fm_survey_add_written(survey, json_object_get(offered, "survey"), error));
    return fm_survey_check(survey, error);
}

fm_status fm_agreement_note(json_t *agreement, size_t node, json_t *offered, fm_error *error)
{
    if (fm_agreement_is_open(agreement) &&
        json_object_set(json_object_get(agreement, "nodes"), fm_phrase_of("%zu", node).text,
                        offered) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status survey_nodes(json_t *agreement, const fm_registry *registry, bool standardize,
                              fm_error *error)
{
    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, agreement, error));

    size_t place = 0;
    for (const json_t *word; (word = next_word(agreement, registry, &place)) != NULL;)
        FM_TRY(fm_survey_add_written(survey, json_object_get(word, "survey"), error));
    return fm_survey_conclude(agreement, survey, standardize, error);
}

fm_status fm_agreement_settle(json_t *agreement, const fm_registry *registry,
                              const fm_data_settings *settings, fm_error *error)
{
    size_t place = 0;
    size_t rows = 0;
    for (json_t *word; (word = next_word(agreement, registry, &place)) != NULL;) {
        FM_TRY(fm_schema_admit(agreement, word, widens(agreement, settings), error));
        rows += fm_json_count(word, "train_rows");
    }
    if (fm_survey_is_needed(agreement))
        FM_TRY(survey_nodes(agreement, registry, settings->standardize, error));

    json_object_del(agreement, "open");
    json_object_del(agreement, "nodes");
    return json_object_set_new(agreement, "train_rows", json_integer((json_int_t)rows)) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}
