/* Asynchronous runs of real processes. Their order of arrival is not the simulator's. */
#include "tests/deploy/fleet.h"

#define UNBOUNDED(buffer) \
    "eval.every=3 asynchrony={'kind':'fedbuff','max_staleness':1000000,'buffer':" #buffer "} "

/* Node 1 would train for hours. */
#define ONE_SLOW "overrides=[{'nodes':[1],'local_model':'mlp','train':{'epochs':1000000}}] "

TEST(a_run_ends_without_its_slow_node_and_sends_that_home)
{
    fleet_open(OVER_TCP, "rounds=20 " UNBOUNDED(2) ONE_SLOW);
    start_hub("--lease " AMPLE);
    start_nodes("");
    finish_fleet();
    assert_rows("SELECT count(*), min(participants) FROM rounds", "20|2");
    assert_rows("SELECT DISTINCT node FROM metrics WHERE split = 'train' ORDER BY node", "2 3");
}

TEST(a_stale_update_counts_although_the_aggregator_was_killed_meanwhile)
{
    fleet_open(OVER_TLS, ENDLESS UNBOUNDED(1) "data.holdout=0");
    start_hub("");
    start_nodes("");
    await_records("SELECT count(DISTINCT node) = 3 FROM metrics WHERE split = 'train'");

    signal_member(3, SIGSTOP);
    const size_t paused = committed_rounds();
    await_records("SELECT checkpoint_round > %zu FROM runs", paused + 20);
    kill_member(HUB);
    start_again(HUB);
    signal_member(3, SIGCONT);

    await_records("SELECT count(*) FROM metrics JOIN rounds USING (run_id, round) "
                  "WHERE node = 3 AND split = 'train' AND round > %zu AND staleness >= 10",
                  paused + 20);
    assert_rows("SELECT count(*) FROM rejections", "0");
}

TEST(a_buffer_larger_than_the_nodes_that_are_left_does_not_wait_for_a_dead_one)
{
    fleet_open(OVER_TCP, ENDLESS UNBOUNDED(3));
    start_hub("--lease " AMPLE);
    start_nodes("");
    await_round_of(NODES);

    kill_member(3);
    await_round_of(NODES - 1);
    start_again(3);
    await_round_of(NODES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(a_run_ends_without_its_slow_node_and_sends_that_home),
        deployed(a_stale_update_counts_although_the_aggregator_was_killed_meanwhile),
        deployed(a_buffer_larger_than_the_nodes_that_are_left_does_not_wait_for_a_dead_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
