#include "algorithms/boost/boost.h"
#include "tests/support/orchard.h"

static fm_status load(fm_experiment **out, const char *settings)
{
    write_text("small.json", "{\"data\": {\"source\": \"fruit.csv\"}}");
    return load_experiment(out, settings);
}

TEST(either_name_gives_lightgbms_defaults)
{
    static const char *const ways[] = {"model=gbdt", "algorithm=boost",
                                       "algorithm={'kind':'boost'} model.num_leaves=31"};
    for (size_t i = 0; i < FM_COUNT(ways); i++) {
        FM_OWNED(fm_experiment) *e = NULL;
        assert_ok(load(&e, ways[i]));
        require(fm_experiment_has_trees(e));

        const fm_boosting *trees = fm_boosting_of(e);
        assert_true(e->rounds == 100 && e->lr.base == 0.1 && e->data.holdout == 0);
        assert_true(trees->num_leaves == 31 && trees->min_data_in_leaf == 20 &&
                    trees->max_bin == 255);
        assert_int_equal(fm_boost_of(e)->learner, FM_LEARNER_DATA);
    }
}

TEST(aliases_set_the_keys_that_the_config_records)
{
    FM_OWNED(fm_experiment) *e = NULL;
    assert_ok(
        load(&e, "model={'kind':'gbdt','n_estimators':7,'learning_rate':0.5,'max_depth':-1,"
                 "'min_child_weight':2,'reg_lambda':3,'tree_learner':'voting','random_state':9}"));
    assert_true(e->rounds == 7 && e->lr.base == 0.5 && e->seed == 9);
    assert_true(fm_boosting_of(e)->min_sum_hessian_in_leaf == 2 &&
                fm_boosting_of(e)->lambda_l2 == 3);
    assert_int_equal(fm_boost_of(e)->learner, FM_LEARNER_VOTING);

    FM_OWNED(json_t) *config = fm_experiment_write(e);
    FM_OWNED(fm_experiment) *again = NULL;
    assert_null(json_object_get(config, "train"));
    assert_ok(fm_experiment_create(&again, config, NULL, &check_error));
    FM_OWNED(json_t) *second = fm_experiment_write(again);
    assert_true(json_equal(config, second));
}

TEST(lightgbms_early_stopping_goes_by_the_loss_unless_a_metric_is_given)
{
    static const struct {
        const char *settings;
        fm_criterion criterion;
    } cases[] = {
        {"model=gbdt model.early_stopping_round=5", FM_BY_LOSS},
        {"model=gbdt model.early_stopping_round=5 eval.metric=auc", FM_BY_AUC},
        {"model=gbdt model.early_stopping_round=5 data.task=rank", FM_BY_NDCG},
        {"model=gbdt model.early_stopping_round=0", FM_BY_ACCURACY},
        {"model=gbdt eval.patience=5", FM_BY_ACCURACY},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *e = NULL;
        assert_ok(load(&e, cases[i].settings));
        assert_int_equal(fm_experiment_criterion(e), cases[i].criterion);
    }
}

TEST(what_has_no_meaning_for_trees_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"algorithm={'kind':'boost','learner':'serial'}", "known: data, voting, feature"},
        {"model=gbdt algorithm=fedavg", "init DATA --set model=gbdt"},
        {"model=gbdt algorithm=local", "set data.partition.only"},
        {"model=gbdt model.is_unbalance=true", "set model.scale_pos_weight"},
        {"model=trees", "did you mean \"gbdt\"?"},
        {"model=mlq", ", gbdt)"},
        {"model=mlp algorithm=boost", "set model to gbdt"},
        {"model={'layers':['dense']} algorithm=boost", "set model to gbdt"},
        {"local_model=gbdt", "local_model: this takes a network"},
        {"model=gbdt route=gossip", "route: that is for networks"},
        {"model=gbdt privacy.noise=1", "privacy: that is for networks"},
        {"model=gbdt model.eta=0.2 lr.base=0.3", "another name for lr.base"},
        {"model=gbdt model.min_data=2 model.min_child_samples=3", "set only that"},
        {"model=gbdt model.objective=binary", "follows from data.task"},
        {"model=gbdt model.num_leafs=9", "num_leaves"},
        {"model=gbdt model.subsample=0.5", "bagging_freq"},
        {"model=gbdt model.max_bin=300", "model.max_bin"},
        {"model=gbdt lr=3", "lr"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *e = NULL;
        assert_refused(load(&e, cases[i][0]), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        wooded(either_name_gives_lightgbms_defaults),
        wooded(aliases_set_the_keys_that_the_config_records),
        wooded(lightgbms_early_stopping_goes_by_the_loss_unless_a_metric_is_given),
        wooded(what_has_no_meaning_for_trees_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
