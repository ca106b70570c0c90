#include "sim/export_choice.h"

#include "algorithms/routes/relay.h"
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
    size_t self;
    FM_TRY(fm_roll_read_self(&self, (fm_roll){db, request->run}, error));
    self = fm_max(self, 1);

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

fm_status fm_export_choose(const char **part, fm_export *model, fm_db *db,
                           fm_export_request request, fm_error *error)
{
    fm_snapshot *snapshot = &model->snapshot;
    const size_t asked = request.node;
    FM_TRY(find_owner(&request, model, db, error));
    FM_TRY(fm_query_snapshot(snapshot, db, request.run, request.node, error));
    FM_TRY(date_model(snapshot, request.run, error));
    FM_TRY(choose_part(part, snapshot, request, error));

    model->node = request.node;
    model->stands_in = asked > 0 && request.node == 0;
    model->round = request.best ? fm_min(snapshot->best_round, snapshot->round) : snapshot->round;
    model->is_tuned = strcmp(*part, FM_STATE_TUNED) == 0;
    return FM_OK;
}
