#include "sim/export.h"

#include "algorithms/algorithm.h"
#include "models/model_file.h"
#include "records/queries.h"
#include "sim/archive.h"

/* Leaves `request->node` on the node that holds the model. */
static fm_status find_owner(fm_export_request *request, const fm_experiment *experiment,
                            fm_error *error)
{
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);
    if (request->node > experiment->nodes)
        return FM_REFUSE(error, "run %zu has no node %zu; its nodes are 1 to %zu", request->run,
                         request->node, experiment->nodes);
    if (request->node == 0 && !algorithm->has_global)
        return FM_REFUSE(error,
                         "run %zu is %s, which has no global model; choose a node with --node",
                         request->run, algorithm->kind.name);

    if (!algorithm->has_local)
        request->node = 0;
    if (request->best && request->node > 0 && !experiment->eval.node_best)
        return FM_REFUSE(error,
                         "run %zu kept no best models for its nodes, as eval.node_best was false",
                         request->run);
    return FM_OK;
}

static fm_status choose_part(const char **part, const fm_snapshot *snapshot,
                             fm_export_request request, fm_error *error)
{
    if (snapshot->round == 0)
        return FM_REFUSE(error, "run %zu has saved no checkpoint, and so no model", request.run);
    if (fm_state_read(&snapshot->state, FM_STATE_MODEL).size == 0)
        return FM_REFUSE(error,
                         "node %zu has no model: it was not drawn in rounds 1 to %zu of run %zu",
                         request.node, snapshot->round, request.run);
    if (request.best && snapshot->best_round == 0)
        return FM_REFUSE(
            error, "no model of node %zu is the best: by round %zu it had no score on %s",
            request.node, snapshot->round, request.node == 0 ? "a test set" : "a holdout");

    const bool set_aside = fm_state_read(&snapshot->state, FM_STATE_BEST).size > 0;
    *part = request.best && set_aside ? FM_STATE_BEST : FM_STATE_MODEL;
    return FM_OK;
}

static fm_status write_model(fm_exported *exported, fm_db *db, fm_export_request request,
                             const fm_setup *setup, json_t *classes, fm_error *error)
{
    const fm_network *network = fm_setup_blueprint(setup, request.node)->network;

    FM_OWNED(fm_snapshot) snapshot = {0};
    const char *part;
    FM_TRY(fm_query_snapshot(&snapshot, db, request.run, request.node, error));
    FM_TRY(choose_part(&part, &snapshot, request, error));
    FM_TRY(fm_state_expect(&snapshot.state, part, fm_network_bytes(network), error));

    const float *weights = fm_state_read(&snapshot.state, part).data;
    *exported = (fm_exported){
        .node = request.node,
        .round = request.best ? snapshot.best_round : snapshot.round,
        .parameters = network->parameters,
        .model = fm_phrase_of("%s", fm_model_title(network->model)),
        .diverged = fm_network_diverged(network, &setup->kernels, weights) != NULL,
    };

    const fm_normalization *normalize = &setup->experiment->data.normalize;
    FM_OWNED(json_t) *preprocessing =
        json_pack("{sf sf sf}", "divide", fm_encoding_divisor(setup->schema.encoding), "mean",
                  normalize->mean, "std", normalize->std);
    FM_OWNED(json_t) *origin =
        json_pack("{sI sI sI}", "run", (json_int_t)request.run, "node", (json_int_t)request.node,
                  "round", (json_int_t)exported->round);
    return fm_model_file_write(request.path, network, weights,
                               (fm_model_notes){classes, preprocessing, origin}, error);
}

fm_status fm_export(fm_exported *exported, fm_db *db, fm_export_request request, fm_error *error)
{
    if (fm_db_owns_file(db, request.path))
        return FM_REFUSE(error, "%s is part of the database; write the model to another file",
                         request.path);

    FM_OWNED(json_t) *run = NULL;
    FM_TRY(fm_query_run(&run, db, request.run, error));
    FM_TRY(fm_query_check_state(run, error));

    FM_OWNED(fm_archive) archive = {0};
    FM_TRY(fm_archive_open(&archive, run, error));
    FM_TRY(find_owner(&request, archive.experiment, error));

    json_t *classes = json_object_get(json_object_get(run, "data"), "classes");
    return write_model(exported, db, request, archive.setup, classes, error);
}
