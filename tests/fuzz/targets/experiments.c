/* Experiments, and what parties tell each other of their data. */
#include "algorithms/algorithm.h"
#include "algorithms/terms.h"
#include "base/file.h"
#include "data/survey.h"
#include "node/holding.h"
#include "peer/card.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/combinations.h"
#include "tests/support/orchard.h"

#include <string.h>

#define BARE "{\"data\":{\"source\":\"nodes\"}}" AND

/* The JSON, and then settings. */
static void open_experiments(void)
{
    FM_OWNED(fm_listing) shipped = {0};
    assert_ok(fm_file_list(&shipped, FM_TEST_SOURCE "/experiments", &check_error));
    for (size_t i = 0; i < shipped.count; i++) {
        if (fm_text_ends_with(shipped.paths[i], ".json")) {
            seed_file(shipped.paths[i]);
            sow();
        }
    }
    for (size_t i = 0; i < combination_count(); i++) {
        seed_text(BARE);
        sow_text(combination(i));
    }

    sow_text(BARE RANDOM_THROUGHOUT "model.layers.0.kernel=5 lr.decay={'kind':'step','every':2}");
    sow_text(BARE RANKING);
    sow_text(BARE "model={'kind':'gbdt','n_estimators':7,'eta':0.5,'max_depth':-1,'reg_lambda':3,"
                  "'tree_learner':'voting'} data.classes=[1,'b'] data.csv.separator=tab");
    sow_text(BARE "route={'kind':'gossip','topology':{'kind':'edges','edges':[[1,2],[2,3]]}}");
    sow_text(BARE "algorithm=fedavg model=linear route={'kind':'servers','shards':2,'tables':"
                  "[{'kind':'dense','tensors':['1.*']},'barrier','global_step']}");
    sow_text(BARE "privacy={'clip':1,'noise':1,'budget':20} algorithm=fedavg model=resnet18");
}

/* What is recorded reads back as the same, and a node can read its terms. */
static void check_copies(const fm_experiment *experiment)
{
    FM_OWNED(json_t) *config = fm_experiment_write(experiment);
    FM_OWNED(fm_experiment) *again = NULL;
    assert_ok(fm_experiment_create(&again, config, NULL, &check_error));
    FM_OWNED(json_t) *second = fm_experiment_write(again);
    require(json_equal(config, second));

    FM_OWNED(json_t) *shared = fm_terms_shared(experiment);
    FM_OWNED(json_t) *override = fm_terms_override(experiment, 2);
    FM_OWNED(fm_experiment) *theirs = NULL;
    went_well(fm_terms_read(&theirs, (fm_terms){shared, .override = override}, &check_error));
}

/* As far as a node goes before it knows whether it has the memory. */
static void set_up(const fm_experiment *experiment)
{
    const bool has_numbers = fm_data_has_numbers(&experiment->data);
    const fm_schema schema = {fm_shape_image(1, 28, 28),
                              FM_PIXELS,
                              has_numbers ? 0 : 3,
                              FM_UNSCALED,
                              784,
                              .ranking = experiment->data.task == FM_RANK};
    fm_kernels kernels;
    assert_ok(fm_kernels_choose(&kernels, &check_error));

    FM_OWNED(fm_setup) *setup = NULL;
    if (went_well(fm_setup_create(&setup, experiment, schema, kernels, &check_error)))
        fm_halves_of(experiment)->node->needs(setup, (fm_member){1, 100});
}

static bool take_experiments(fm_bytes input)
{
    FM_OWNED(json_t) *object = fuzz_json(&input);
    if (!json_is_object(object) || !fuzz_edit(object, &input))
        return false;

    /* A path must not lead out of the sandbox. As a stranger's, none is taken. */
    FM_OWNED(fm_buffer) text = {0};
    FM_OWNED(json_t) *keys = json_copy(object);
    json_object_del(keys, "$schema");
    fm_json_print(&text, keys);
    FM_OWNED(fm_experiment) *experiment = NULL;
    if (!went_well(strchr(fm_buffer_text(&text), '/')
                       ? fm_experiment_create_foreign(&experiment, object, &check_error)
                       : fm_experiment_create(&experiment, object, NULL, &check_error)))
        return false;

    check_copies(experiment);
    if (experiment->nodes > 0 && experiment->nodes <= 1000)
        set_up(experiment);
    return true;
}

const fuzz_target fuzz_experiments = {"experiments", open_experiments, .take = take_experiments};

static fm_experiment *own_experiment;

static void sow_description(const char *settings, const char *path)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_holding) holding = {0};
    FM_OWNED(json_t) *description = NULL;
    assert_ok(load_experiment(&experiment, settings));
    assert_ok(fm_holding_load(&holding, &description,
                              (fm_holding_terms){path, .experiment = experiment}, &check_error));
    seed_json(description);
    seed_text(AND);
    seed_json(description);
    sow();
}

/* What two nodes say of their rows. */
static void open_descriptions(void)
{
    orchard_write();
    write_text("own.csv", "sun,soil,kind\n1,clay,2\n2,,1\n,peat,2\n4,clay,0\n");
    write_quarters("quarters", 8, 0);
    write_searches("searches.csv", 4);
    assert_ok(load_experiment(&own_experiment, "data.ignore=[]"));

    sow_description("data.ignore=[]", "own.csv");
    sow_description("data.ignore=[] data.task=regress", "own.csv");
    sow_description("data={'source':'nodes'}", "quarters");
    sow_description(RANKING, "searches.csv");
}

/* Both as an aggregator's word to a node. */
static void adopt(json_t *description)
{
    FM_OWNED(fm_data) *data = NULL;
    if (went_well(fm_data_load_own(&data, "own.csv", &own_experiment->data,
                                   json_object_get(description, "columns"), &check_error)))
        went_well(fm_data_relabel(data, description, &check_error));

    FM_OWNED(json_t) *card = NULL;
    FM_OWNED(json_t) *other = json_pack("{sO}", "terms", description);
    assert_ok(fm_card_create(&card, own_experiment, description, true, &check_error));
    went_well(fm_card_compare(card, other, &check_error));
}

static bool survey_both(json_t *agreed, const json_t *first, const json_t *second)
{
    fm_error *error = &check_error;
    FM_OWNED(fm_survey) *survey = NULL;
    return went_well(fm_survey_create(&survey, agreed, error)) &&
           went_well(fm_survey_add_written(survey, json_object_get(first, "survey"), error)) &&
           went_well(fm_survey_add_written(survey, json_object_get(second, "survey"), error)) &&
           went_well(fm_survey_conclude(agreed, survey, true, error));
}

static bool take_descriptions(fm_bytes input)
{
    FM_OWNED(json_t) *first = fuzz_json(&input);
    FM_OWNED(json_t) *second = fuzz_json(&input);
    fm_schema schema;
    if (!first)
        return false;
    went_well(fm_schema_read(&schema, first, &check_error));
    adopt(first);

    FM_OWNED(json_t) *agreed = json_pack("{sn s[]}", "input", "classes");
    if (json_object_get(first, "target"))
        json_object_set_new(agreed, "target", fm_scale_write(FM_UNSCALED));
    if (json_object_get(first, "ranking"))
        json_object_set_new(agreed, "ranking", json_true());
    if (!went_well(fm_schema_admit(agreed, first, true, &check_error)) ||
        !went_well(fm_schema_admit(agreed, second, true, &check_error)) ||
        (fm_survey_is_needed(agreed) && !survey_both(agreed, first, second)))
        return false;

    adopt(agreed);
    went_well(fm_schema_read(&schema, agreed, &check_error));
    return true;
}

static void close_descriptions(void)
{
    fm_experiment_destroy(own_experiment);
}

const fuzz_target fuzz_descriptions = {"descriptions", open_descriptions, take_descriptions,
                                       close_descriptions};
