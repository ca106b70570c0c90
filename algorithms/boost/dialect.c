#include "algorithms/boost/dialect.h"

#include "algorithms/boost/boost.h"

#include <string.h>

/* Where a setting is kept. Without a group, at the top. */
typedef struct place {
    const char *group;
    const char *key;
} place;

/* What else `model` may call a setting. */
static const struct {
    place place;
    const char *names[8];
} aliases[] = {
    {{NULL, "rounds"},
     {"num_iterations", "num_iteration", "n_estimators", "num_boost_round", "num_trees",
      "num_round", "num_rounds", "max_iter"}},
    {{NULL, "seed"}, {"seed", "random_state", "random_seed"}},
    {{"lr", "base"}, {"learning_rate", "shrinkage_rate", "eta"}},
    {{"eval", "patience"},
     {"early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"}},
    {{"algorithm", "learner"}, {"tree_learner"}},
    {{"algorithm", "top_k"}, {"top_k", "topk"}},
    {{"model", "num_leaves"}, {"num_leaf", "max_leaves", "max_leaf", "max_leaf_nodes"}},
    {{"model", "min_data_in_leaf"},
     {"min_child_samples", "min_data", "min_data_per_leaf", "min_samples_leaf"}},
    {{"model", "min_sum_hessian_in_leaf"},
     {"min_child_weight", "min_hessian", "min_sum_hessian", "min_sum_hessian_per_leaf"}},
    {{"model", "min_gain_to_split"}, {"min_split_gain"}},
    {{"model", "lambda_l1"}, {"reg_alpha", "l1_regularization"}},
    {{"model", "lambda_l2"}, {"reg_lambda", "lambda", "l2_regularization"}},
    {{"model", "max_bin"}, {"max_bins"}},
    {{"model", "bagging_fraction"}, {"subsample", "sub_row", "bagging"}},
    {{"model", "bagging_freq"}, {"subsample_freq"}},
    {{"model", "feature_fraction"}, {"colsample_bytree", "sub_feature"}},
};

/* LightGBM's settings that are said in other terms here. */
static const struct {
    const char *name;
    const char *advice;
} strangers[] = {
    {"objective", "it follows from data.task and the classes"},
    {"num_class", "the classes are those of the data"},
    {"metric", "all that apply are recorded, and eval.metric picks the best round"},
    {"is_unbalance", "set model.scale_pos_weight to the first class's rows over the second's"},
    {"eval_at", "set eval.k"},
    {"ndcg_eval_at", "set eval.k"},
    {"categorical_feature", "set data.categorical"},
    {"num_threads", "give --threads"},
    {"n_jobs", "give --threads"},
};

static const place for_networks[] = {
    {NULL, "route"},      {NULL, "asynchrony"},  {NULL, "merge"},       {NULL, "server_optimizer"},
    {NULL, "codec"},      {NULL, "privacy"},     {NULL, "init"},        {NULL, "local_model"},
    {NULL, "local_init"}, {NULL, "train"},       {NULL, "overrides"},   {NULL, "finetune"},
    {NULL, "faulty"},     {"eval", "node_test"}, {"eval", "node_best"},
};

static fm_phrase path_of(place p)
{
    return fm_phrase_of("%s%s%s", p.group ? p.group : "", p.group ? "." : "", p.key);
}

static json_t *group_of(json_t *experiment, place p)
{
    return p.group ? json_object_get(experiment, p.group) : experiment;
}

/* NULL if it is not given. */
static json_t *value_at(json_t *experiment, place p)
{
    json_t *value = json_object_get(group_of(experiment, p), p.key);
    return json_is_null(value) ? NULL : value;
}

/* Takes `value` over. A group that is no object is left for its table to refuse. */
static fm_status offer(json_t *experiment, place p, json_t *value, fm_error *error)
{
    FM_OWNED(json_t) *owned = value;
    json_t *group = group_of(experiment, p);
    if (!group || json_is_null(group) || json_is_string(group)) {
        group = json_pack("{ss*}", "kind", json_string_value(group));
        if (json_object_set_new(experiment, p.group, group) != 0)
            return FM_FAIL(error, "out of memory");
    }

    const bool is_wanted = json_is_object(group) && !value_at(experiment, p);
    return is_wanted && json_object_set(group, p.key, owned) != 0 ? FM_FAIL(error, "out of memory")
                                                                  : FM_OK;
}

static fm_status move_alias(json_t *experiment, const char *name, place p, fm_error *error)
{
    FM_OWNED(json_t) *value = json_incref(value_at(experiment, (place){"model", name}));
    json_object_del(json_object_get(experiment, "model"), name);
    if (!value)
        return FM_OK;

    const json_t *other = value_at(experiment, p);
    if (other && !json_equal(other, value))
        return FM_REFUSE(error,
                         "model.%s: that is another name for %s, which is given too; set only that",
                         name, path_of(p).text);
    return offer(experiment, p, FM_MOVE(value), error);
}

/* As LightGBM does. In regression and ranking the default metric is already its own. */
static fm_status stop_by_loss(json_t *experiment, fm_error *error)
{
    const char *task = json_string_value(value_at(experiment, (place){"data", "task"}));
    const bool classifies = !task || strcmp(task, fm_task_names[FM_CLASSIFY - 1]) == 0;
    return classifies ? offer(experiment, (place){"eval", "metric"}, json_string("loss"), error)
                      : FM_OK;
}

static fm_status move_aliases(json_t *experiment, fm_error *error)
{
    const place patience = {"eval", "patience"};
    const bool had_patience = value_at(experiment, patience) != NULL;
    for (size_t i = 0; i < FM_COUNT(aliases); i++)
        for (size_t n = 0; n < FM_COUNT(aliases[i].names) && aliases[i].names[n]; n++)
            FM_TRY(move_alias(experiment, aliases[i].names[n], aliases[i].place, error));
    if (!had_patience && json_number_value(value_at(experiment, patience)) > 0)
        FM_TRY(stop_by_loss(experiment, error));

    /* There, any depth below 1 means no limit. */
    json_t *depth = value_at(experiment, (place){"model", "max_depth"});
    if (json_integer_value(depth) < 0)
        json_integer_set(depth, 0);
    return FM_OK;
}

static fm_status check_keys(json_t *experiment, fm_error *error)
{
    for (size_t i = 0; i < FM_COUNT(strangers); i++)
        if (value_at(experiment, (place){"model", strangers[i].name}))
            return FM_REFUSE(error, "model.%s: leave it out; %s", strangers[i].name,
                             strangers[i].advice);

    for (size_t i = 0; i < FM_COUNT(for_networks); i++) {
        const json_t *value = value_at(experiment, for_networks[i]);
        if (value && !(json_is_array(value) && json_array_size(value) == 0))
            return FM_REFUSE(error,
                             "%s: that is for networks, and this experiment has trees; "
                             "leave it out",
                             path_of(for_networks[i]).text);
    }
    return FM_OK;
}

/* Of a part; empty if it has none. */
static const char *kind_of(const json_t *experiment, const char *key)
{
    const json_t *part = json_object_get(experiment, key);
    return json_is_string(part) ? json_string_value(part) : fm_json_string(part, "kind");
}

static fm_status pair_up(json_t *experiment, fm_error *error)
{
    const char *boost = fm_algorithm_boost.kind.name;
    const char *gbdt = fm_boosting_family.kinds[0]->name;
    if (!value_at(experiment, (place){"model", "layers"}))
        FM_TRY(offer(experiment, (place){"model", "kind"}, json_string(gbdt), error));
    FM_TRY(offer(experiment, (place){"algorithm", "kind"}, json_string(boost), error));

    if (strcmp(kind_of(experiment, "model"), gbdt) != 0)
        return FM_REFUSE(error, "model: the algorithm %s grows trees; set model to %s", boost,
                         gbdt);
    if (strcmp(kind_of(experiment, "algorithm"), boost) != 0)
        return FM_REFUSE(error,
                         "algorithm: the model %s needs the algorithm %s; set it, or start with "
                         "`fedmeme init DATA --set model=%s`. Its trees are those of all rows "
                         "pooled; for one site alone, set data.partition.only",
                         gbdt, boost, gbdt);
    return FM_OK;
}

bool fm_dialect_applies(json_t *experiment)
{
    return fm_model_names_trees(json_object_get(experiment, "model")) ||
           strcmp(kind_of(experiment, "algorithm"), fm_algorithm_boost.kind.name) == 0;
}

void fm_dialect_pass_over(fm_buffer *warnings, json_t *experiment)
{
    static const char *const keys[] = {"train", "local_model"};
    for (size_t i = 0; fm_dialect_applies(experiment) && i < FM_COUNT(keys); i++) {
        if (value_at(experiment, (place){NULL, keys[i]}))
            fm_buffer_print(warnings, "%s has no effect on trees\n", keys[i]);
        json_object_del(experiment, keys[i]);
    }
}

fm_status fm_dialect_translate(json_t *experiment, fm_error *error)
{
    if (!fm_dialect_applies(experiment))
        return FM_OK;

    FM_TRY(pair_up(experiment, error));
    FM_TRY(check_keys(experiment, error));
    FM_TRY(move_aliases(experiment, error));
    FM_TRY(offer(experiment, (place){NULL, "rounds"}, json_integer(100), error));
    FM_TRY(offer(experiment, (place){"lr", "base"}, json_real(0.1), error));

    /* Which rows a holdout takes depends on the partition, and the trees are not to. */
    return json_is_object(json_object_get(experiment, "data"))
               ? offer(experiment, (place){"data", "holdout"}, json_integer(0), error)
               : FM_OK;
}

void fm_dialect_prune(json_t *experiment)
{
    for (size_t i = 0; i < FM_COUNT(for_networks); i++)
        json_object_del(group_of(experiment, for_networks[i]), for_networks[i].key);
}
