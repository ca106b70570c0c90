#include "sim/export.h"

#include "algorithms/routes/relay.h"
#include "models/trees/forest_grove.h"
#include "models/trees/forest_notes.h"
#include "records/recorder.h"
#include "records/roll.h"

#include <string.h>

static bool has_mode(const json_t *run, const char *mode)
{
    return strcmp(fm_json_string(run, "mode"), mode) == 0;
}

static bool nodes_have_models(const fm_experiment *experiment)
{
    return fm_experiment_has_own(experiment) || experiment->finetune.epochs > 0;
}

/* A node's records hold its own local model, and no other. */
static fm_status find_self(fm_export_request *request, fm_db *db, const fm_experiment *experiment,
                           fm_error *error)
{
    FM_OWNED(fm_buffer) enrolments = {0};
    FM_TRY(fm_roll_read(&enrolments, (fm_roll){db, request->run}, error));
    const size_t self = enrolments.size > 0 ? ((const fm_enrolment *)enrolments.data)->node : 1;

    if (fm_experiment_is_shard(experiment, self))
        return FM_REFUSE(error,
                         "a shard has only a slice; export the model where the aggregator runs");
    if (!nodes_have_models(experiment))
        return FM_REFUSE(error,
                         "under %s a node has no model of its own; export the global one where the "
                         "aggregator runs",
                         experiment->algorithm.kind->name);
    if (request->node != 0 && request->node != self)
        return FM_REFUSE(error, "these are the records of node %zu, and not of node %zu", self,
                         request->node);
    request->node = self;
    return FM_OK;
}

static fm_status say_where_memes_are(fm_db *db, size_t run, const fm_experiment *experiment,
                                     fm_error *error)
{
    FM_OWNED(fm_snapshot) snapshot = {0};
    FM_TRY(fm_query_snapshot(&snapshot, db, run, 0, error));

    const size_t holder = fm_relay_holder(&snapshot.state, experiment);
    return FM_REFUSE(error,
                     "under %s no model comes to the aggregator; use `fedmeme export --state DIR "
                     "--meme` on %s",
                     experiment->route.kind->name,
                     holder > 0 ? fm_phrase_of("node %zu, which had the meme last", holder).text
                                : "any node");
}

static fm_status check_meme(fm_export_request request, const fm_experiment *experiment,
                            fm_error *error)
{
    if (!experiment->nodes_keep_memes)
        return FM_REFUSE(error, "--meme: in run %zu nodes do not keep their memes; leave it out",
                         request.run);
    if (request.node == 0)
        return FM_REFUSE(error, "--meme: say whose with --node");
    if (request.best)
        return FM_REFUSE(error, "--meme: a node keeps only its latest; leave out --best");
    if (experiment->plan.local != FM_NO_LOCAL && fm_plan_keeps_private(&experiment->plan))
        return FM_REFUSE(error, "--meme: in run %zu nodes share only a part of a model",
                         request.run);
    return FM_OK;
}

/* Leaves `request->node` on the node that holds the model. */
static fm_status find_owner(fm_export_request *request, const fm_export *model, fm_db *db,
                            fm_error *error)
{
    const fm_experiment *experiment = model->archive.experiment;
    if (has_mode(model->run, FM_ON_NODE) || has_mode(model->run, FM_ON_PEER))
        FM_TRY(find_self(request, db, experiment, error));

    if (request->node > 0 && fm_experiment_has_trees(experiment))
        return FM_REFUSE(error,
                         "--node: the nodes of run %zu grew one set of trees together, and "
                         "have none of their own; leave it out",
                         request->run);
    if (request->node > experiment->nodes)
        return FM_REFUSE(error, "run %zu has no node %zu; its nodes are 1 to %zu", request->run,
                         request->node, experiment->nodes);
    if (request->node == 0 && experiment->nodes_keep_memes && has_mode(model->run, FM_DEPLOYED))
        return say_where_memes_are(db, request->run, experiment, error);
    if (request->meme)
        FM_TRY(check_meme(*request, experiment, error));
    if (request->node == 0 && !fm_plan_has_global(&experiment->plan))
        return FM_REFUSE(error,
                         "run %zu is %s, which has no %sglobal model; choose a node with --node",
                         request->run, experiment->algorithm.kind->name,
                         experiment->plan.has_meme ? "whole " : "");

    if (!nodes_have_models(experiment))
        request->node = 0;
    if (request->node > 0 && has_mode(model->run, FM_DEPLOYED))
        return FM_REFUSE(
            error,
            "the model of node %zu never leaves its host; use `fedmeme export --state DIR` there",
            request->node);
    if (request->best && request->node > 0 && !fm_experiment_has_own(experiment))
        return FM_REFUSE(error, "in run %zu a node has only its tuned model; leave out --best",
                         request->run);
    if (request->best && request->node > 0 && !experiment->eval.node_best)
        return FM_REFUSE(error,
                         "run %zu kept no best models for its nodes, as eval.node_best was false",
                         request->run);
    return FM_OK;
}

/* Shards send the global model only for an evaluation. */
static fm_status date_model(fm_snapshot *snapshot, size_t run, fm_error *error)
{
    if (snapshot->round == 0 || fm_state_read(&snapshot->state, FM_STATE_AS_OF).size == 0)
        return FM_OK;

    snapshot->round = fm_state_count(&snapshot->state, FM_STATE_AS_OF);
    if (snapshot->round == 0)
        return FM_REFUSE(error,
                         "the model of run %zu stays on its shards until a round is evaluated, "
                         "and none has been; resume the run",
                         run);
    return FM_OK;
}

static fm_status choose_part(const char **part, const fm_snapshot *snapshot,
                             fm_export_request request, fm_error *error)
{
    if (snapshot->round == 0)
        return FM_REFUSE(error, "run %zu has saved no checkpoint, and so no model", request.run);
    *part = FM_STATE_TUNED;
    if (!request.meme && (!request.best || snapshot->best_round > snapshot->round) &&
        fm_state_read(&snapshot->state, *part).size > 0)
        return FM_OK;

    if (fm_state_read(&snapshot->state, FM_STATE_MODEL).size == 0)
        return FM_REFUSE(
            error, "node %zu has no model: it was not drawn or tuned in rounds 1 to %zu of run %zu",
            request.node, snapshot->round, request.run);
    if (request.best && snapshot->best_round == 0)
        return FM_REFUSE(error,
                         "no model of node %zu is the best: by round %zu it had no score on %s",
                         request.node, snapshot->round,
                         request.node == 0 ? "a test set or the holdouts" : "a holdout");

    *part = FM_STATE_SHARED;
    if (request.meme && fm_state_read(&snapshot->state, *part).size > 0)
        return FM_OK;

    const bool set_aside = fm_state_read(&snapshot->state, FM_STATE_BEST).size > 0;
    *part = request.best && set_aside ? FM_STATE_BEST : FM_STATE_MODEL;
    return FM_OK;
}

/* The keys of `data` that say what a file's cells mean, and not how one file was laid out. */
static json_t *write_table_reading(const json_t *run)
{
    const json_t *settings = json_object_get(json_object_get(run, "config"), "data");
    const char *label = fm_json_string(json_object_get(run, "data"), "label");
    const char *encoding = fm_json_string(json_object_get(settings, "csv"), "encoding");
    return json_pack("{ss* sO* so*}", "label", *label ? label : NULL, "missing",
                     json_object_get(settings, "missing"), "csv",
                     *encoding ? json_pack("{ss}", "encoding", encoding) : NULL);
}

/* Pictures are resized only if training did so, but they always get the model's channels. */
static json_t *write_image_reading(const fm_setup *setup)
{
    const fm_shape shape = setup->schema.input;
    if (shape.flat || setup->schema.encoding != FM_PIXELS ||
        (shape.channels != 1 && shape.channels != 3))
        return NULL;

    const json_int_t channels = (json_int_t)shape.channels;
    if (setup->experiment->data.images.height == 0)
        return json_pack("{s{sI}}", "images", "channels", channels);
    return json_pack("{s{sI sI sI}}", "images", "height", (json_int_t)shape.height, "width",
                     (json_int_t)shape.width, "channels", channels);
}

static json_t *write_reading(const json_t *run, const fm_setup *setup)
{
    const fm_data_settings *settings = &setup->experiment->data;
    FM_OWNED(json_t) *reading =
        json_pack("{ss* ss*}", "weight", settings->weight, "query", settings->query);
    FM_OWNED(json_t) *more = json_object_get(json_object_get(run, "data"), "columns")
                                 ? write_table_reading(run)
                                 : write_image_reading(setup);
    json_object_update(reading, more);
    return json_object_size(reading) > 0 ? FM_MOVE(reading) : NULL;
}

/* With what both kinds of model say of their rows. It takes `preprocessing`, which has the rest. */
static fm_status write_notes(fm_export *model, json_t *preprocessing, fm_error *error)
{
    const json_t *data = json_object_get(model->run, "data");
    FM_OWNED(json_t) *common =
        json_pack("{sO* so*}", "columns", json_object_get(data, "columns"), "reading",
                  write_reading(model->run, model->archive.setup));

    model->learnt.notes = (fm_model_notes){
        json_object_get(data, "classes"),
        preprocessing,
        json_pack("{sI sI sI}", "run", (json_int_t)fm_json_count(model->run, "run"), "node",
                  (json_int_t)model->node, "round", (json_int_t)model->round),
    };
    return json_object_update(preprocessing, common) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status take_network(fm_export *model, const char *part, size_t owner, fm_error *error)
{
    const fm_setup *setup = model->archive.setup;
    const fm_state *state = &model->snapshot.state;
    fm_network *network = fm_setup_judged_network(setup, owner);
    FM_TRY(fm_state_expect(state, part, fm_network_bytes(network), error));

    model->learnt = (fm_learnt){network, .weights = fm_state_read(state, part).data};
    model->diverged = fm_network_diverged(network, &setup->kernels, model->learnt.weights) != NULL;

    const fm_scale *normalize = &setup->experiment->data.normalize;
    return write_notes(model,
                       json_pack("{sf sf sf sO*}", "divide",
                                 fm_encoding_divisor(setup->schema.encoding), "mean",
                                 normalize->mean, "std", normalize->std, "target",
                                 json_object_get(json_object_get(model->run, "data"), "target")),
                       error);
}

static fm_status take_forest(fm_export *model, const char *part, fm_error *error)
{
    const fm_setup *setup = model->archive.setup;
    fm_grove grove;
    FM_TRY(fm_grove_open(&grove, fm_state_read(&model->snapshot.state, part), error));

    FM_OWNED(fm_buffer) features = {0};
    json_t *columns = json_object_get(json_object_get(model->run, "data"), "columns");
    FM_TRY(fm_buffer_assign(&features,
                            (fm_bytes){grove.features, grove.columns * sizeof(fm_feature)}, error));
    FM_TRY(fm_features_adopt_codes(features.data, grove.columns, columns, error));
    grove.features = features.data;
    FM_TRY(fm_forest_from_grove(&model->forest, &grove, setup->goal, setup->experiment->lr.base,
                                error));

    model->learnt = (fm_learnt){.forest = &model->forest};
    FM_TRY(write_notes(model,
                       json_pack("{ss sb}", "input", fm_shape_text(fm_setup_input(setup)).text,
                                 "pixels", setup->schema.encoding == FM_PIXELS),
                       error));
    return fm_forest_annotate(&model->forest, model->learnt.notes, error);
}

fm_status fm_export_open(fm_export *model, fm_db *db, fm_export_request request, fm_error *error)
{
    FM_TRY(fm_query_check_state(db, request.run, error));
    FM_TRY(fm_query_run(&model->run, db, request.run, error));
    FM_TRY(fm_archive_open(&model->archive, model->run, error));
    FM_TRY(find_owner(&request, model, db, error));

    const char *part;
    fm_snapshot *snapshot = &model->snapshot;
    FM_TRY(fm_query_snapshot(snapshot, db, request.run, request.node, error));
    FM_TRY(date_model(snapshot, request.run, error));
    FM_TRY(choose_part(&part, snapshot, request, error));

    model->node = request.node;
    model->round = request.best ? fm_min(snapshot->best_round, snapshot->round) : snapshot->round;
    model->is_tuned = strcmp(part, FM_STATE_TUNED) == 0;
    return fm_experiment_has_trees(model->archive.experiment)
               ? take_forest(model, part, error)
               : take_network(model, part, request.meme ? 0 : request.node, error);
}

void fm_export_cleanup(fm_export *model)
{
    json_decref(model->learnt.notes.preprocessing);
    json_decref(model->learnt.notes.origin);
    fm_forest_cleanup(&model->forest);
    fm_snapshot_cleanup(&model->snapshot);
    fm_archive_cleanup(&model->archive);
    json_decref(model->run);
}

fm_status fm_export_write(const fm_export *model, const fm_db *db, const char *path,
                          fm_error *error)
{
    if (fm_db_owns_file(db, path))
        return FM_REFUSE(error, "%s is part of the database; write the model to another file",
                         path);

    const fm_learnt learnt = model->learnt;
    return learnt.forest
               ? fm_model_file_write_forest(path, learnt.forest, error)
               : fm_model_file_write(path, learnt.network, learnt.weights, learnt.notes, error);
}
