#include "tests/support/orchard.h"
#include "tests/support/records.h"

#define SAMPLED                                                                   \
    "model.bagging_fraction=0.5 model.bagging_freq=2 model.feature_fraction=0.7 " \
    "nodes_per_round=3 data.holdout=0.2 "
#define WEIGHED \
    MASSES "data.weight=grade data.ignore=['kind','ripe','tree'] model.feature_fraction=0.6"
#define FLAT "data={'source':'flat.csv','task':'regress','test_share':0} nodes=2 "
#define MODELS "SELECT count(DISTINCT model_sha256), min(status), max(status) FROM runs"

static const fm_stem *tree_of(const fm_grove *grove, size_t number)
{
    size_t at = grove->trees_at;
    for (size_t skipped = 0; skipped < number; skipped++)
        fm_grove_next(grove, &at);

    const fm_stem *stem = fm_grove_next(grove, &at);
    require(stem);
    return stem;
}

TEST(any_nodes_partition_threads_and_exact_learner_give_the_same_trees)
{
    static const char *const tasks[] = {"", TWO_CLASSES, MASSES, GRADES, (WEIGHED)};
    static const char *const ways[] = {
        "nodes=1",
        "nodes=4",
        "nodes=16 data.partition=iid",
        "nodes=3 data.partition=sequential",
        "nodes=3 algorithm.learner=feature",
        "nodes=7 algorithm.learner=feature",
        "algorithm={'learner':'voting','top_k':2}",
    };

    for (size_t task = 0; task < FM_COUNT(tasks); task++) {
        for (size_t way = 0; way < FM_COUNT(ways); way++) {
            FM_OWNED(fm_buffer) settings = {0};
            fm_buffer_print(&settings, "%s %s", tasks[task], ways[way]);
            assert_ok(simulate_with((fm_sim_options){.run.threads = 1 + way % 3}, settings.data));
        }
        assert_near(query_number("SELECT count(DISTINCT model_sha256) FROM runs"), (double)task + 1,
                    0);
    }
}

TEST(nodes_with_no_rows_or_one_class_change_nothing)
{
    simulate("nodes=1");
    simulate("nodes=3 data.partition={'kind':'classes','per_node':1}");
    simulate("nodes=40 data.partition={'kind':'dirichlet','alpha':0.01} data.holdout=0");
    assert_rows(MODELS, "1|finished|finished");
    assert_rows("SELECT max(participants) < 20 FROM rounds WHERE run_id = 3", "1");
}

TEST(three_classes_and_two_rounds_make_six_trees_that_learn)
{
    simulate("rounds=2");
    const fm_grove grove = grove_of_run(1);
    assert_int_equal(grove.trees, 6);
    assert_int_equal(tree_of(&grove, 5)->count, 5);
    assert_int_equal(tree_of(&grove, 5)->root.rows, ORCHARD_ROWS);
    assert_rows("SELECT global_accuracy > 0.7 FROM runs", "1");

    /* The year is constant, and the note is empty. */
    assert_int_equal(grove.features[4].bins, 1);
    assert_int_equal(grove.features[5].bins, 1);
    assert_int_equal(grove.features[0].bins, 70);
}

TEST(a_label_that_only_the_test_set_has_is_never_predicted)
{
    write_text("train.csv", "x,y\n1,a\n2,a\n3,b\n4,b\n");
    write_text("more.csv", "x,y\n1,a\n4,b\n4,c\n0,a\n");
    simulate("data={'source':'train.csv','test':'more.csv'} nodes=2 "
             "model={'kind':'gbdt','min_data':1,'min_data_in_bin':1}");
    assert_rows("SELECT global_accuracy FROM runs", "0.75");
}

TEST(rows_that_allow_no_split_give_the_mean)
{
    write_text("flat.csv", "x,z,y\n5,,1.5\n5,,2.5\n5,,8\n");
    simulate(FLAT);
    simulate(FLAT "algorithm.learner=voting");
    simulate(FLAT "algorithm.learner=feature");

    const fm_grove grove = grove_of_run(1);
    assert_near(grove.starts[0], 4, 0);
    assert_int_equal(tree_of(&grove, 2)->count, 0);
    assert_rows(MODELS, "1|finished|finished");
}

TEST(an_extended_run_has_the_trees_and_scores_of_a_longer_one)
{
    simulate(SAMPLED "rounds=6");
    simulate(SAMPLED);
    assert_ok(simulate_with((fm_sim_options){.run.resume = 2}, "rounds=6"));

    assert_rows(MODELS, "1|finished|finished");
    assert_rows("SELECT round FROM metrics GROUP BY round, node, model, split, loss "
                "HAVING count(*) <> 2",
                "");
    assert_rows("SELECT DISTINCT model, split FROM metrics ORDER BY split",
                "global|holdout global|test meme|train");
}

TEST(a_bag_lasts_for_its_rounds_and_has_about_its_share_of_the_rows)
{
    simulate(MASSES "model.subsample=0.25 model.subsample_freq=2 rounds=4");
    const fm_grove grove = grove_of_run(1);
    assert_near((double)tree_of(&grove, 0)->root.rows, 180, 40);
    assert_int_equal(tree_of(&grove, 0)->root.rows, tree_of(&grove, 1)->root.rows);
    assert_int_not_equal(tree_of(&grove, 1)->root.rows, tree_of(&grove, 2)->root.rows);
}

TEST(each_tree_draws_its_own_columns)
{
    simulate(MASSES "model.colsample_bytree=0.25 rounds=12");
    const fm_grove grove = grove_of_run(1);

    unsigned used = 0;
    for (size_t tree = 0; tree < grove.trees; tree++) {
        const fm_stem *stem = tree_of(&grove, tree);
        for (size_t n = 0; n < stem->count; n++) {
            assert_int_equal(fm_stem_branchings(stem)[n].cut.column,
                             fm_stem_branchings(stem)->cut.column);
            used |= 1U << fm_stem_branchings(stem)[n].cut.column;
        }
    }
    assert_int_equal(used, 0xF);
}

TEST(voting_sends_a_fraction_of_the_bytes_and_still_learns)
{
    write_quarters("quarters", 800, 200);
    simulate("data={'source':'./quarters'} rounds=2");
    simulate("data={'source':'./quarters'} rounds=2 algorithm={'learner':'voting','top_k':1}");

    const double all = query_number("SELECT bytes_up FROM rounds WHERE run_id = 1 AND round = 2");
    assert_true(query_number("SELECT bytes_up FROM rounds WHERE run_id = 2 AND round = 2") <
                all / 5);
    assert_near(query_number("SELECT global_accuracy FROM runs WHERE id = 2"),
                query_number("SELECT global_accuracy FROM runs WHERE id = 1"), 0.06);
}

TEST(early_stopping_goes_by_lightgbms_name)
{
    simulate(MASSES "rounds=500 lr.base=1 model.early_stopping_rounds=3");
    const double best = query_number("SELECT round FROM curves ORDER BY global_rmse LIMIT 1");
    assert_int_equal(grove_of_run(1).trees, (size_t)best + 3);
    assert_rows("SELECT status FROM runs", "finished");
}

TEST(slow_devices_cost_time_and_lost_ones_cost_rows)
{
    simulate("");
    simulate("devices={'speed':0.01,'latency':0.05}");
    assert_rows(MODELS, "1|finished|finished");

    /* Three trees of five exchanges, and two more, each there and back. */
    assert_rows("SELECT min(virtual_seconds) > 17 * 0.1 FROM rounds WHERE run_id = 2", "1");

    simulate("devices.dropout=0.4 attendance={'quorum':2,'if_short':'skip'} rounds=12");
    assert_int_equal(grove_of_run(3).trees,
                     (size_t)query_number("SELECT 3 * count(*) FROM rounds WHERE run_id = 3 "
                                          "AND participants > 0"));
    assert_rows("SELECT min(participants), max(participants) FROM rounds WHERE run_id = 3", "0|4");
}

TEST(scores_that_overflow_end_the_run_with_a_reason)
{
    assert_failed(simulate_with((fm_sim_options){0}, MASSES "lr.base=1e6 rounds=50"), "not finite");
    assert_rows("SELECT status FROM runs", "failed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        wooded(any_nodes_partition_threads_and_exact_learner_give_the_same_trees),
        wooded(nodes_with_no_rows_or_one_class_change_nothing),
        wooded(three_classes_and_two_rounds_make_six_trees_that_learn),
        wooded(a_label_that_only_the_test_set_has_is_never_predicted),
        wooded(rows_that_allow_no_split_give_the_mean),
        wooded(an_extended_run_has_the_trees_and_scores_of_a_longer_one),
        wooded(a_bag_lasts_for_its_rounds_and_has_about_its_share_of_the_rows),
        wooded(each_tree_draws_its_own_columns),
        wooded(voting_sends_a_fraction_of_the_bytes_and_still_learns),
        wooded(early_stopping_goes_by_lightgbms_name),
        wooded(slow_devices_cost_time_and_lost_ones_cost_rows),
        wooded(scores_that_overflow_end_the_run_with_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
