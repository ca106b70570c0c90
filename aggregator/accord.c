#include "aggregator/accord.h"

#include "data/survey.h"

json_t *fm_accord_begin(const fm_data *data, const fm_data_settings *settings)
{
    FM_OWNED(json_t) *accord = fm_schema_write(data);
    const bool unknown =
        fm_data_is_on_nodes(settings) && (settings->classes.count == 0 || data->test.rows == 0);
    if (!unknown && !fm_survey_is_needed(accord))
        return FM_MOVE(accord);

    FM_OWNED(json_t) *more = json_pack("{sb s{}}", "open", true, "nodes");
    return json_object_update(accord, more) == 0 ? FM_MOVE(accord) : NULL;
}

bool fm_accord_is_open(const json_t *accord)
{
    return json_is_true(json_object_get(accord, "open"));
}

static bool widens(const json_t *accord, const fm_data_settings *settings)
{
    return fm_accord_is_open(accord) && fm_data_is_on_nodes(settings) &&
           settings->classes.count == 0;
}

/* What the next node that is there has said, from `*place` in the registry on; or NULL. */
static json_t *next_word(const json_t *accord, const fm_registry *registry, size_t *place)
{
    const fm_enrolment *all = registry->enrolments.data;
    while (*place < registry->enrolments.size / sizeof *all) {
        const fm_enrolment *node = &all[(*place)++];
        json_t *word =
            json_object_get(json_object_get(accord, "nodes"), fm_phrase_of("%zu", node->node).text);
        if (word && fm_enrolment_is_present(node))
            return word;
    }
    return NULL;
}

fm_status fm_accord_check(json_t *accord, json_t *offered, const fm_registry *registry,
                          const fm_data_settings *settings, fm_error *error)
{
    FM_OWNED(json_t) *trial = json_copy(accord);
    if (!trial)
        return FM_FAIL(error, "out of memory");

    /* Those that are there fit each other, so one speaks for all. */
    size_t place = 0;
    json_t *other = next_word(accord, registry, &place);
    if (other)
        FM_TRY(fm_schema_admit(trial, other, widens(accord, settings), error));
    FM_TRY(fm_schema_admit(trial, offered, widens(accord, settings), error));
    if (!fm_accord_is_open(accord) || !fm_survey_is_needed(trial))
        return FM_OK;

    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, trial, error));
    FM_TRY(fm_survey_add_written(survey, json_object_get(offered, "survey"), error));
    return fm_survey_check(survey, error);
}

fm_status fm_accord_note(json_t *accord, size_t node, json_t *offered, fm_error *error)
{
    if (fm_accord_is_open(accord) && json_object_set(json_object_get(accord, "nodes"),
                                                     fm_phrase_of("%zu", node).text, offered) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status survey_nodes(json_t *accord, const fm_registry *registry, bool standardize,
                              fm_error *error)
{
    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, accord, error));

    size_t place = 0;
    for (const json_t *word; (word = next_word(accord, registry, &place)) != NULL;)
        FM_TRY(fm_survey_add_written(survey, json_object_get(word, "survey"), error));
    return fm_survey_conclude(accord, survey, standardize, error);
}

fm_status fm_accord_settle(json_t *accord, const fm_registry *registry,
                           const fm_data_settings *settings, fm_error *error)
{
    size_t place = 0;
    size_t rows = 0;
    for (json_t *word; (word = next_word(accord, registry, &place)) != NULL;) {
        FM_TRY(fm_schema_admit(accord, word, widens(accord, settings), error));
        rows += fm_json_count(word, "train_rows");
    }
    if (fm_survey_is_needed(accord))
        FM_TRY(survey_nodes(accord, registry, settings->standardize, error));

    json_object_del(accord, "open");
    json_object_del(accord, "nodes");
    return json_object_set_new(accord, "train_rows", json_integer((json_int_t)rows)) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}
