/* Boosted trees among real processes. */
#include "tests/deploy/likeness.h"
#include "tests/support/orchard.h"

static void run_fleet(transport over, const char *settings)
{
    orchard_write();
    fleet_open(over, settings);
    start_hub("");
    start_nodes("");
    finish_fleet();
    assert_like_simulation();
}

TEST(daemons_grow_the_trees_of_one_simulated_node)
{
    run_fleet(OVER_TLS, "");
    fedmeme(0, "sim fleet.json --set nodes=1");
    assert_rows("SELECT count(*), count(DISTINCT model_sha256) FROM runs", "3|1");

    /* A node logs a round, and not each of its exchanges. */
    assert_int_equal(count_events(1, "trained: *"), 3);
    assert_int_equal(count_events(1, "answered: *"), 0);
}

TEST(daemons_vote_on_bags_of_queries_as_in_the_simulator)
{
    run_fleet(OVER_TCP, GRADES "algorithm={'learner':'voting','top_k':1} data.holdout=0.2 "
                               "model.subsample=0.7 model.subsample_freq=1");
}

TEST(daemons_share_columns_as_in_the_simulator)
{
    run_fleet(OVER_TCP, MASSES "algorithm.learner=feature");
}

TEST(nodes_with_other_rows_cannot_share_columns)
{
    orchard_write();
    fleet_open(OVER_TCP, "");
    write_experiment("algorithm.learner=feature");
    start_hub("");
    start_nodes("");
    await_failure(HUB, 1, "*under feature all nodes need the same rows*");
}

static void crash_and_return(size_t member)
{
    await_records("SELECT checkpoint_round > %zu FROM runs", committed_rounds() + 2);
    kill_member(member);
    start_again(member);
}

TEST(killed_nodes_and_aggregators_resume_to_the_simulators_trees)
{
    orchard_write();
    fleet_open(OVER_TCP, ENDLESS "lr.base=0.01");
    start_hub("");
    await_event(HUB, "listening: *");
    start_nodes("");
    crash_and_return(2);
    crash_and_return(1);
    await_round_of(NODES);

    kill_member(HUB);
    const fm_phrase rounds = fm_phrase_of("rounds=%zu", committed_rounds() + 3);
    start_hub(fm_phrase_of("--resume 1 --set %s", rounds.text).text);
    finish_fleet();

    fedmeme(0, "sim fleet.json --set %s", rounds.text);
    assert_rows("SELECT count(*), count(DISTINCT model_sha256) FROM runs", "2|1");
    assert_rows("SELECT count(*) FROM rejections", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(daemons_grow_the_trees_of_one_simulated_node),
        deployed(daemons_vote_on_bags_of_queries_as_in_the_simulator),
        deployed(daemons_share_columns_as_in_the_simulator),
        deployed(nodes_with_other_rows_cannot_share_columns),
        deployed(killed_nodes_and_aggregators_resume_to_the_simulators_trees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
