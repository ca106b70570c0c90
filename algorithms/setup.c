#include "algorithms/setup.h"

#include "algorithms/boost/boost.h"
#include "algorithms/route.h"
#include "models/model_file.h"

#include <string.h>

static fm_status build(fm_blueprint *blueprint, const fm_setup *setup, const fm_model *model,
                       fm_phrase key, fm_error *error)
{
    if (setup->schema.ranking)
        return FM_REFUSE(
            error,
            "data.task: networks cannot rank; set model to \"gbdt\" and algorithm to \"boost\"");
    if (setup->schema.weighted || fm_weight_column(&setup->experiment->data))
        return FM_REFUSE(error, "data.weight: the rows have weights, which only trees take; set it "
                                "to \"none\", or model to \"gbdt\" and algorithm to \"boost\"");

    FM_TRY_IN(fm_network_create(&blueprint->network, model, setup->schema.input,
                                fm_schema_outputs(setup->schema), error),
              error, "%s (%s, on rows of %s)", key.text, fm_model_title(model),
              fm_shape_text(setup->schema.input).text);
    blueprint->network->target = setup->schema.target;
    return FM_OK;
}

static fm_status fit_profile(fm_setup *setup, size_t number, fm_error *error)
{
    const fm_profile *profile = fm_experiment_profile(setup->experiment, number);
    const fm_augmentation *augment = &profile->train.augment;
    if ((augment->crop > 0 || augment->flip) && setup->schema.input.flat)
        return FM_REFUSE(error,
                         "%s: only images can be cropped or flipped, and the data has flat rows",
                         fm_profile_key(number, "train.augment").text);

    if (!fm_experiment_has_own(setup->experiment))
        return FM_OK;

    const bool is_model =
        profile->local_model.layers.items == setup->experiment->model.layers.items;
    return build(&setup->locals[number], setup, &profile->local_model,
                 is_model ? fm_profile_key(0, "model") : fm_profile_key(number, "local_model"),
                 error);
}

static fm_status fit_global(fm_setup *setup, fm_error *error)
{
    const fm_experiment *experiment = setup->experiment;
    FM_TRY(build(&setup->global, setup, &experiment->model, fm_profile_key(0, "model"), error));
    FM_TRY_IN(fm_sharing_make(&setup->sharing, &setup->arena, setup->global.network,
                              &experiment->plan, error),
              error, "algorithm (%s, on %s)", experiment->algorithm.kind->name,
              fm_model_title(&experiment->model));

    if (fm_privacy_is_on(&experiment->privacy) && setup->sharing.statistics > 0)
        return FM_REFUSE(error, "privacy: noise would break the running statistics of batchnorm; "
                                "use groupnorm, or the algorithm fedbn");
    return fm_route_of(experiment)->fit ? fm_route_of(experiment)->fit(setup, error) : FM_OK;
}

static fm_status check_auc(const fm_experiment *experiment, size_t classes, fm_error *error)
{
    const char *key = experiment->eval.metric == FM_BY_AUC                  ? "eval.metric"
                      : fm_schedule_criterion(&experiment->lr) == FM_BY_AUC ? "lr.decay.metric"
                                                                            : NULL;
    if (key && classes != 2)
        return FM_REFUSE(
            error, "%s: auc is for two classes, and the data has %zu; choose accuracy or loss", key,
            classes);
    return FM_OK;
}

fm_status fm_setup_create(fm_setup **out, const fm_experiment *experiment, fm_schema schema,
                          fm_kernels kernels, fm_error *error)
{
    FM_TRY(check_auc(experiment, schema.classes, error));

    FM_OWNED(fm_setup) *setup = NULL;
    FM_TRY(FM_NEW(setup, 1, error));
    *setup = (fm_setup){experiment, schema, .kernels = kernels};

    if (fm_experiment_has_trees(experiment))
        FM_TRY(fm_boost_fit(setup, error));
    else if (experiment->plan.has_meme)
        FM_TRY(fit_global(setup, error));

    FM_TRY(FM_ARENA_NEW(setup->locals, fm_experiment_profiles(experiment), &setup->arena, error));
    for (size_t number = 0; number < fm_experiment_profiles(experiment); number++)
        FM_TRY(fit_profile(setup, number, error));

    *out = FM_MOVE(setup);
    return FM_OK;
}

void fm_setup_destroy(fm_setup *setup)
{
    if (!setup)
        return;

    fm_network_destroy(setup->global.network);
    for (size_t i = 0; setup->locals && i < fm_experiment_profiles(setup->experiment); i++)
        fm_network_destroy(setup->locals[i].network);
    fm_arena_cleanup(&setup->arena);
    fm_free(setup);
}

static fm_status read_start(fm_bytes *read, fm_blueprint *blueprint, fm_arena *arena,
                            const char *path, fm_error *error)
{
    if (!blueprint->network || !path)
        return FM_OK;

    FM_TRY(FM_ARENA_NEW(blueprint->start, blueprint->network->size, arena, error));
    *read = (fm_bytes){blueprint->start, fm_network_bytes(blueprint->network)};
    FM_TRY(fm_model_file_read_weights(blueprint->start, blueprint->network, path, error));
    return fm_fingerprint(&blueprint->fingerprint, *read, error);
}

static bool starts_as_global(const fm_setup *setup)
{
    return setup->experiment->plan.local != FM_ANY_LOCAL;
}

fm_status fm_setup_read_starts(fm_setup *setup, fm_digest *digest, fm_error *error)
{
    const fm_experiment *experiment = setup->experiment;
    const size_t profiles = fm_experiment_profiles(experiment);

    FM_OWNED_MEMORY fm_bytes *read = NULL;
    FM_TRY(FM_NEW(read, profiles + 1, error));
    FM_TRY_IN(read_start(&read[0], &setup->global, &setup->arena, experiment->init, error), error,
              "init");

    for (size_t i = 0; i < profiles; i++) {
        const char *path = fm_experiment_profile(experiment, i)->local_init;
        if (!path && starts_as_global(setup))
            path = experiment->init;
        FM_TRY_IN(read_start(&read[i + 1], &setup->locals[i], &setup->arena, path, error), error,
                  "%s", fm_profile_key(i, "local_init").text);
    }
    return fm_hash(digest, read, profiles + 1, error);
}

fm_status fm_setup_set_start(fm_setup *setup, size_t node, fm_bytes weights, fm_error *error)
{
    fm_blueprint *blueprint =
        node == 0 ? &setup->global
                  : &setup->locals[fm_experiment_profile_of(setup->experiment, node)];
    const size_t expected = fm_network_bytes(blueprint->network);
    if (weights.size != expected)
        return FM_REFUSE(error, "the model's first weights have %zu bytes, not %zu", weights.size,
                         expected);

    FM_TRY(FM_ARENA_NEW(blueprint->start, blueprint->network->size, &setup->arena, error));
    memcpy(blueprint->start, weights.data, weights.size);
    return FM_OK;
}

const fm_blueprint *fm_setup_blueprint(const fm_setup *setup, size_t node)
{
    return node == 0 ? &setup->global
                     : &setup->locals[fm_experiment_profile_of(setup->experiment, node)];
}

const fm_training *fm_setup_training(const fm_setup *setup, size_t node)
{
    const fm_experiment *experiment = setup->experiment;
    return &fm_experiment_profile(experiment, fm_experiment_profile_of(experiment, node))->train;
}

fm_network *fm_setup_judged_network(const fm_setup *setup, size_t node)
{
    fm_network *own = fm_setup_blueprint(setup, node)->network;
    return own ? own : setup->global.network;
}

static fm_random stream_of(const fm_setup *setup, size_t node)
{
    return fm_random_stream(setup->experiment->seed, FM_FOR_WEIGHTS, node, 0);
}

void fm_setup_draw_global(float *weights, const fm_setup *setup)
{
    fm_network_initialize(weights, setup->global.network, stream_of(setup, 0));
}

fm_status fm_setup_open_model(float **weights, fm_state *state, const fm_setup *setup, size_t node,
                              fm_error *error)
{
    const fm_blueprint *blueprint = fm_setup_blueprint(setup, node);
    const fm_network *network = blueprint->network;
    const bool is_new = fm_state_read(state, FM_STATE_MODEL).size == 0;
    FM_TRY(fm_state_floats(weights, state, FM_STATE_MODEL, network->size, error));

    if (is_new && blueprint->start)
        memcpy(*weights, blueprint->start, fm_network_bytes(network));
    else if (is_new)
        fm_network_initialize(*weights, network,
                              stream_of(setup, starts_as_global(setup) ? 0 : node));
    return FM_OK;
}

fm_status fm_setup_open_global(float **shared, fm_state *state, const fm_setup *setup,
                               fm_error *error)
{
    const bool is_new = fm_state_read(state, FM_STATE_MODEL).size == 0;
    FM_TRY(fm_state_floats(shared, state, FM_STATE_MODEL, setup->sharing.size, error));
    if (!is_new)
        return FM_OK;

    FM_OWNED_MEMORY float *drawn = NULL;
    if (!setup->global.start) {
        FM_TRY(FM_NEW(drawn, setup->global.network->size, error));
        fm_setup_draw_global(drawn, setup);
    }
    fm_sharing_gather(*shared, &setup->sharing, drawn ? drawn : setup->global.start);
    return FM_OK;
}
