/* Runs that end early send their nodes home, and rankings keep their queries and weights. */
#include "tests/deploy/likeness.h"

#define PATIENT "rounds=200 eval.patience=3 "

static void finish_early(void)
{
    finish_fleet();
    assert_rows("SELECT status, checkpoint_round < 200 FROM runs", "finished|1");
    assert_rows("SELECT DISTINCT status FROM nodes", "finished");
}

static void run_early(const char *settings)
{
    fleet_open(OVER_TCP, settings);
    start_hub("");
    start_nodes("");
    finish_early();
}

TEST(networks_end_and_tune_where_the_simulator_does)
{
    run_early(PATIENT "eval.on=holdout finetune.epochs=1");
    assert_like_simulation();
    assert_like_local_models("");

    /* As after a crash while it was sending them home: it waits for no one to come back. */
    query("UPDATE runs SET status = 'interrupted' WHERE id = 1");
    start_hub("");
    finish_member(HUB, 0);
    assert_rows("SELECT count(*), count(DISTINCT status || model_sha256) FROM runs", "2|1");
}

TEST(nodes_that_still_train_are_told_too)
{
    run_early(PATIENT "algorithm=fedavg asynchrony={'kind':'fedbuff','buffer':1}");
}

TEST(a_weighted_ranking_from_split_files_ends_where_the_simulator_does)
{
    write_searches("searches.csv", 80);
    run_early(RANKING PATIENT "eval.on=holdout");
    assert_like_simulation();
}

TEST(a_node_with_weights_does_not_join_a_run_of_networks)
{
    fleet_open(OVER_TCP, "");
    FM_OWNED(fm_buffer) weights = {0};
    for (size_t row = 0; row < 32; row++)
        fm_buffer_print(&weights, "2\n");
    write_text("shares/node-1.npz.weight", weights.data);

    start_hub("");
    start_node(1, "");
    await_failure(1, 2, "*have weights, and this run trains networks*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(networks_end_and_tune_where_the_simulator_does),
        deployed(nodes_that_still_train_are_told_too),
        deployed(a_weighted_ranking_from_split_files_ends_where_the_simulator_does),
        deployed(a_node_with_weights_does_not_join_a_run_of_networks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
