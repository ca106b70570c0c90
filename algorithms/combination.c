#include "algorithms/combination.h"

#include "algorithms/asynchrony.h"
#include "algorithms/codec.h"
#include "algorithms/faulty.h"
#include "algorithms/merge_rule.h"
#include "algorithms/server_optimizer.h"

static const char *name_of(const fm_experiment *experiment)
{
    return experiment->algorithm.kind->name;
}

static bool merges_by_mean(const fm_experiment *experiment)
{
    return fm_merge_rule_of(experiment->merge) == &fm_merge_rule_mean;
}

/* For the author of a plugin. NULL if there is none. */
static const char *flaw_in(const fm_plan *plan)
{
    const bool needs_meme = plan->local != FM_ANY_LOCAL || fm_plan_keeps_private(plan) ||
                            plan->has_memory || plan->has_guide || fm_plan_has_extras(plan);
    if ((unsigned)plan->local > FM_TWIN_LOCAL)
        return "its `local` is no fm_local_kind";
    if (needs_meme && !plan->has_meme)
        return "it needs has_meme, or else FM_ANY_LOCAL and nothing that goes with a meme";
    if (plan->head_epochs > 0 && plan->head == 0)
        return "head_epochs needs a head";
    if (plan->sends_guide && !plan->has_guide)
        return "sends_guide needs has_guide";
    return plan->numbers > FM_NUMBERS ? "it has more numbers than FM_NUMBERS" : NULL;
}

/* The first key that is set and is about nodes' memes; or NULL. */
static const char *key_about_memes(const fm_experiment *experiment)
{
    if (!fm_merge_is_usual(experiment->merge))
        return "merge";
    if (fm_codec_of(experiment->codec)->encode)
        return "codec";
    if (fm_privacy_is_on(&experiment->privacy))
        return "privacy";
    if (fm_faulty_spoils_memes(experiment->faulty))
        return "faulty";
    return fm_server_optimizer_is_plain(experiment->server_optimizer) ? NULL : "server_optimizer";
}

static fm_status check_sharing(const fm_experiment *experiment, fm_error *error)
{
    const fm_plan *plan = &experiment->plan;
    const char *key = key_about_memes(experiment);
    if (key && !fm_plan_shares_memes(plan))
        return FM_REFUSE(error, "%s: under %s there are no memes to merge; leave it out", key,
                         name_of(experiment));

    const bool is_private = fm_privacy_is_on(&experiment->privacy);
    if (fm_plan_has_extras(plan) && (is_private || !merges_by_mean(experiment)))
        return FM_REFUSE(error,
                         "%s: under %s nodes send more than their memes, and that would reach the "
                         "global model unguarded; choose another algorithm",
                         is_private ? "privacy" : "merge", name_of(experiment));
    return FM_OK;
}

static fm_status check_pooling(const fm_experiment *experiment, fm_error *error)
{
    const char *key = experiment->finetune.epochs > 0        ? "finetune"
                      : fm_faulty_is_set(experiment->faulty) ? "faulty"
                                                             : NULL;
    if (key)
        return FM_REFUSE(error,
                         "%s: under %s node 1 has the training rows of all nodes, and the others "
                         "have none; leave it out",
                         key, name_of(experiment));
    return FM_OK;
}

static fm_status check_privacy(const fm_experiment *experiment, fm_error *error)
{
    if (!merges_by_mean(experiment) ||
        fm_merge_rule_mean.weights(experiment->merge.settings) == FM_BY_ROWS)
        return FM_REFUSE(error, "merge: the noise of privacy is sized for a sum in which all nodes "
                                "count equally; leave merge out");
    if (experiment->attendance.extra > 0 || experiment->attendance.if_short == FM_SKIP_ROUND)
        return FM_REFUSE(error, "attendance: under privacy, whether a meme counts must not depend "
                                "on other nodes; leave out `extra` and `if_short`");
    if (fm_schedule_watch(&experiment->lr) == FM_WATCH_HOLDOUT)
        return FM_REFUSE(error, "lr.decay.on: privacy does not cover holdout scores, so they must "
                                "not steer the run; watch \"test\" or \"node\"");
    return FM_OK;
}

static fm_status check_local_models(const fm_experiment *experiment, fm_error *error)
{
    FM_OWNED(json_t) *global = fm_model_write_layers(&experiment->model);
    for (size_t number = 0; number < fm_experiment_profiles(experiment); number++) {
        FM_OWNED(json_t) *local =
            fm_model_write_layers(&fm_experiment_profile(experiment, number)->local_model);
        if (!global || !local)
            return FM_FAIL(error, "out of memory");
        if (!json_equal(global, local))
            return FM_REFUSE(error,
                             "local_model: under %s a node's own model has the layers of `model`; "
                             "leave it out, or use fml",
                             name_of(experiment));
    }
    return FM_OK;
}

static fm_status check_steps(const fm_experiment *experiment, fm_error *error)
{
    for (size_t number = 0; number < fm_experiment_profiles(experiment); number++) {
        const fm_training *training = &fm_experiment_profile(experiment, number)->train;
        const fm_phrase key = fm_profile_key(number, "train.steps");
        if (training->steps > 0 && training->epochs > 1)
            return FM_REFUSE(error,
                             "%s: a round is either %s or %s; set steps to 0, or epochs to 1",
                             key.text, fm_text_amount(training->steps, "step").text,
                             fm_text_amount(training->epochs, "epoch").text);
        if (training->steps > 0 && experiment->plan.head_epochs > 0)
            return FM_REFUSE(error,
                             "%s: under %s the head and the rest take turns by whole epochs; "
                             "leave it out",
                             key.text, name_of(experiment));
    }
    return FM_OK;
}

static fm_status check_watch(const fm_experiment *experiment, fm_error *error)
{
    const fm_watch watch = fm_schedule_watch(&experiment->lr);
    if (watch == FM_WATCH_TEST && !fm_plan_has_global(&experiment->plan))
        return FM_REFUSE(error,
                         "lr.decay.on: %s has no global model to test; watch \"holdout\" or "
                         "\"node\", with data.holdout above 0",
                         name_of(experiment));
    if ((watch == FM_WATCH_HOLDOUT || watch == FM_WATCH_NODE) && experiment->data.holdout == 0)
        return FM_REFUSE(error,
                         "lr.decay.on: there is no holdout to watch; set data.holdout above 0");
    return FM_OK;
}

static fm_status check_criterion(const fm_experiment *experiment, fm_criterion criterion,
                                 fm_error *error)
{
    const char *name = fm_criterion_name(criterion);
    const fm_data_task task = experiment->data.task;
    if (task == FM_RANK && criterion != FM_BY_NDCG)
        return FM_REFUSE(error, "ranking has no %s; choose ndcg", name);
    if (task == FM_REGRESS && !fm_criterion_falls(criterion))
        return FM_REFUSE(error, "regression has no %s; choose rmse or loss", name);
    if (task == FM_CLASSIFY && (criterion == FM_BY_RMSE || criterion == FM_BY_NDCG))
        return FM_REFUSE(error, "classes have no %s; choose accuracy or loss, or set data.task",
                         name);
    return FM_OK;
}

static fm_status check_criteria(const fm_experiment *experiment, fm_error *error)
{
    const fm_criterion watched = fm_schedule_criterion(&experiment->lr);
    FM_TRY_IN(check_criterion(experiment, fm_experiment_criterion(experiment), error), error,
              "eval.metric");
    if (watched)
        FM_TRY_IN(check_criterion(experiment, watched, error), error, "lr.decay.metric");
    return FM_OK;
}

fm_status fm_combination_check(const fm_experiment *experiment, fm_error *error)
{
    const fm_plan *plan = &experiment->plan;
    if (flaw_in(plan))
        return FM_REFUSE(error, "algorithm: the plan of %s is wrong: %s", name_of(experiment),
                         flaw_in(plan));
    if (experiment->finetune.lr > 0 && experiment->finetune.epochs == 0)
        return FM_REFUSE(error, "finetune.lr has no effect without finetune.epochs");

    FM_TRY(check_steps(experiment, error));
    FM_TRY(check_criteria(experiment, error));
    FM_TRY(check_watch(experiment, error));
    FM_TRY(check_sharing(experiment, error));
    if (plan->pools_rows)
        FM_TRY(check_pooling(experiment, error));
    if (fm_privacy_is_on(&experiment->privacy))
        FM_TRY(check_privacy(experiment, error));
    if (fm_experiment_has_own(experiment) && plan->local != FM_ANY_LOCAL)
        FM_TRY(check_local_models(experiment, error));
    return FM_OK;
}

fm_status fm_combination_check_nodes(const fm_experiment *experiment, fm_error *error)
{
    const fm_merge_rule *rule = fm_merge_rule_of(experiment->merge);
    const size_t fewest = rule->fewest ? rule->fewest(experiment->merge.settings) : 1;
    if (fm_asynchrony_buffer(experiment) < fewest)
        return FM_REFUSE(error, "merge: with these settings %s needs %zu nodes in a round, not %zu",
                         rule->kind.name, fewest, fm_asynchrony_buffer(experiment));
    if (experiment->plan.pools_rows && experiment->nodes_per_round < experiment->nodes)
        return FM_REFUSE(error,
                         "nodes_per_round: %s trains on all rows in each round; leave it out",
                         name_of(experiment));
    if (fm_faulty_is_set(experiment->faulty) &&
        fm_faulty_count(experiment->faulty, experiment->nodes) == 0)
        return FM_REFUSE(error, "faulty.share: that share of %s is less than one node",
                         fm_text_amount(experiment->nodes, "node").text);
    return FM_OK;
}
