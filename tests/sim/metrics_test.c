/* What a run leaves in the records. */
#include "tests/support/records.h"
#include "tests/support/rig.h"

/* For each model and split: in which rounds, for how many nodes, and on how many rows in all. */
static const char KINDS_OF_ROWS[] =
    "SELECT model, split, group_concat(DISTINCT round), count(DISTINCT node), sum(samples) "
    "FROM metrics GROUP BY model, split";

TEST(fml_scores_both_models_of_each_node_and_the_global_one)
{
    simulate("");
    assert_rows(KINDS_OF_ROWS, "global|test|1,2,3|1|120 "
                               "local|holdout|1,2,3|4|72 local|train|1,2,3|4|216 "
                               "meme|holdout|1,2,3|4|72 meme|train|1,2,3|4|216");
    assert_rows("SELECT DISTINCT node FROM metrics WHERE model = 'global'", "0");
}

TEST(under_fedavg_a_nodes_own_model_is_the_global_one)
{
    simulate("algorithm=fedavg");
    assert_rows(KINDS_OF_ROWS, "global|holdout|1,2,3|4|72 global|test|1,2,3|1|120 "
                               "meme|holdout|1,2,3|4|72 meme|train|1,2,3|4|216");
    assert_rows("SELECT DISTINCT node FROM state", "0");
}

TEST(local_training_has_no_global_results)
{
    simulate("algorithm=local");
    assert_rows(KINDS_OF_ROWS, "local|holdout|1,2,3|4|72 local|train|1,2,3|4|216");
    assert_rows("SELECT status, model_sha256, global_accuracy FROM runs", "finished|NULL|NULL");
}

TEST(the_last_round_is_evaluated_besides_the_regular_ones)
{
    simulate("rounds=5 eval.every=2");
    assert_rows("SELECT split, group_concat(DISTINCT round) FROM metrics GROUP BY split",
                "holdout|2,4,5 test|2,4,5 train|1,2,3,4,5");
}

TEST(a_row_is_one_sample_however_many_epochs_it_is_in)
{
    simulate("train.epochs=3");
    assert_rows("SELECT DISTINCT samples FROM metrics WHERE split = 'train'", "18");
}

TEST(only_nodes_that_have_trained_since_their_last_evaluation_are_evaluated)
{
    simulate("nodes=12 nodes_per_round=2 rounds=9 eval.every=3");
    assert_rows("SELECT DISTINCT participants FROM rounds", "2");

    const char *due = "SELECT (round + 2) / 3 * 3, node, model FROM metrics WHERE split = 'train'";
    const char *done = "SELECT round, node, model FROM metrics WHERE split = 'holdout'";
    assert_string_equal(query("%s EXCEPT %s", due, done), "");
    assert_string_equal(query("%s EXCEPT %s", done, due), "");
}

TEST(local_accuracy_pools_each_nodes_latest_holdout)
{
    simulate("nodes=5 nodes_per_round=2 rounds=6 data.partition=dirichlet");
    assert_near(query_number("SELECT local_accuracy FROM runs"),
                query_number("WITH held AS (SELECT * FROM metrics "
                             "              WHERE model = 'local' AND split = 'holdout') "
                             "SELECT sum(accuracy * samples) / sum(samples) FROM held AS a "
                             "WHERE round = (SELECT max(round) FROM held WHERE node = a.node)"),
                1e-12);
}

TEST(every_algorithm_learns)
{
    write_quarters("quarters", 800, 200);
    simulate("lr.base=0.01");
    simulate("lr.base=0.01 algorithm=fedavg");
    simulate("lr.base=0.01 algorithm=local");
    assert_rows("SELECT global_accuracy > 0.7, local_accuracy > 0.6 FROM runs", "1|1 1|1 NULL|1");
}

TEST(nodes_take_the_whole_test_set_on_request)
{
    simulate("rounds=1 data.holdout=0 eval.node_test=true");
    assert_rows(KINDS_OF_ROWS, "global|test|1|1|40 local|test|1|4|160 local|train|1|4|96 "
                               "meme|test|1|4|160 meme|train|1|4|96");
    assert_rows("SELECT local_accuracy FROM runs", "NULL");
}

TEST(what_needs_a_test_set_is_refused_without_one)
{
    write_quarters("untested", 40, 0);
    const fm_sim_options plain = {0};
    assert_refused(
        simulate_with(plain, "data.source=./untested data.test_share=0 eval.node_test=true"),
        "eval.node_test: there is no test set");
    assert_refused(
        simulate_with(plain,
                      "data.source=./untested data.test_share=0 data.holdout=0 lr.decay=plateau"),
        "lr.decay.on: there is no test set");

    simulate("data.source=./untested data.test_share=0");
    assert_rows("SELECT id, status, global_accuracy FROM runs", "1|finished|NULL");
}

TEST(traffic_is_the_bytes_on_the_wire)
{
    /* 64 x 4 weights and 4 biases padded to 16; a head of 136 bytes, or 184 with two scores. */
    const double model = (256 + 16) * 4;
    simulate("data.holdout=0 eval.every=10");
    assert_near(query_number("SELECT bytes_down FROM rounds WHERE round = 1"), 4 * (136 + model),
                0);
    assert_near(query_number("SELECT bytes_up FROM rounds WHERE round = 1"), 4 * (184 + model), 0);
}

TEST(a_node_without_rows_has_null_metrics_and_takes_no_part)
{
    simulate("rounds=1 data.limit=3");
    assert_rows("SELECT participants FROM rounds", "3");
    assert_rows("SELECT node, samples, loss IS NULL, accuracy IS NULL FROM metrics "
                "WHERE model = 'meme' AND split = 'train'",
                "1|1|0|0 2|1|0|0 3|1|0|0 4|0|1|1");
    assert_rows("SELECT DISTINCT samples, loss, accuracy FROM metrics WHERE split = 'holdout'",
                "0|NULL|NULL");
    assert_rows("SELECT status, local_accuracy FROM runs", "finished|NULL");
}

TEST(a_node_without_rows_does_not_dilute_the_mean)
{
    simulate("data.limit=3 nodes=3");
    simulate("data.limit=3 nodes=9");
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
}

TEST(fewer_rows_than_a_batch_are_one_short_batch)
{
    simulate("train.batch=18");
    simulate("train.batch=1000");
    simulate("train.batch=17");
    assert_rows("SELECT model_sha256 = (SELECT model_sha256 FROM runs WHERE id = 1) FROM runs",
                "1 1 0");
}

TEST(a_plateau_cuts_the_rate_of_the_next_round)
{
    /* No loss falls to a hundredth in a round, so each evaluation but the first is stale. */
    simulate("rounds=5 lr.base=0.04 lr.decay={'kind':'plateau','metric':'loss','patience':0,"
             "'threshold':0.99,'factor':0.5}");
    assert_rows("SELECT lr FROM rounds", "0.04 0.04 0.02 0.01 0.005");
}

TEST(a_plateau_on_nodes_gives_each_its_own_rate)
{
    simulate("rounds=8 nodes_per_round=2 lr.base=0.04 lr.decay={'kind':'plateau','on':'node',"
             "'metric':'loss','patience':0,'threshold':0.99,'factor':0.5}");
    assert_rows("SELECT DISTINCT lr FROM rounds", "0.04");
    assert_rows("SELECT count(*), sum(lr = 0.04 / (1 << max(turn - 2, 0))) "
                "FROM (SELECT lr, row_number() OVER (PARTITION BY node ORDER BY round) AS turn "
                "      FROM metrics WHERE model = 'local' AND split = 'train')",
                "16|16");
}

TEST(a_node_that_diverges_is_recorded_and_the_run_goes_on)
{
    simulate("algorithm=fedavg overrides=[{'nodes':[3],'train':{'lr_scale':1e6}}]");
    assert_rows("SELECT round, node, tensor FROM rejections",
                "1|3|1.weight 2|3|1.weight 3|3|1.weight");
    assert_rows("SELECT DISTINCT participants FROM rounds", "3");
}

TEST(a_node_that_has_diverged_does_not_count_with_an_older_score)
{
    simulate("algorithm=local model=mlp train.epochs=9 "
             "lr={'base':1,'warmup':{'rounds':1,'from':1e-8}} train.lr_scale=0.01 "
             "overrides=[{'nodes':[1],'train':{'lr_scale':1e6}}]");
    assert_rows("SELECT accuracy IS NULL FROM own WHERE node = 1 ORDER BY round", "0 1 1");
    assert_near(query_number("SELECT local_accuracy FROM runs"),
                query_number("SELECT avg(accuracy) FROM own WHERE node > 1 AND round = 3"), 1e-12);
    assert_rows("SELECT round FROM best WHERE node = 1", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(fml_scores_both_models_of_each_node_and_the_global_one),
        rigged(under_fedavg_a_nodes_own_model_is_the_global_one),
        rigged(local_training_has_no_global_results),
        rigged(the_last_round_is_evaluated_besides_the_regular_ones),
        rigged(a_row_is_one_sample_however_many_epochs_it_is_in),
        rigged(only_nodes_that_have_trained_since_their_last_evaluation_are_evaluated),
        rigged(local_accuracy_pools_each_nodes_latest_holdout),
        rigged(every_algorithm_learns),
        rigged(nodes_take_the_whole_test_set_on_request),
        rigged(what_needs_a_test_set_is_refused_without_one),
        rigged(traffic_is_the_bytes_on_the_wire),
        rigged(a_node_without_rows_has_null_metrics_and_takes_no_part),
        rigged(a_node_without_rows_does_not_dilute_the_mean),
        rigged(fewer_rows_than_a_batch_are_one_short_batch),
        rigged(a_plateau_cuts_the_rate_of_the_next_round),
        rigged(a_plateau_on_nodes_gives_each_its_own_rate),
        rigged(a_node_that_diverges_is_recorded_and_the_run_goes_on),
        rigged(a_node_that_has_diverged_does_not_count_with_an_older_score),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
