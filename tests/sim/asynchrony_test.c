/* Whole asynchronous simulations, most of them on the virtual clock. */
#include "tests/support/records.h"
#include "tests/support/rig.h"

#define TRACED "devices.trace=trace.csv eval.every=1000 "

#define TRAINED                                                                             \
    "SELECT group_concat(node, '+') FROM metrics WHERE split = 'train' AND model = 'meme' " \
    "GROUP BY round"

TEST(updates_count_in_the_order_in_which_they_arrive)
{
    /* Tasks take 2, 5 and 9 seconds. At second 10, the older task goes first. */
    write_text("trace.csv", "node,latency\n1,1\n2,2.5\n3,4.5\n");
    simulate(TRACED "nodes=3 rounds=8 asynchrony=fedasync");

    assert_rows(TRAINED, "1 1 2 1 1 3 2 1");
    assert_rows("SELECT virtual_seconds, staleness FROM rounds",
                "2.0|0.0 2.0|0.0 1.0|2.0 1.0|1.0 2.0|0.0 1.0|5.0 1.0|3.0 0.0|2.0");
    assert_rows("SELECT count(*) FROM rejections", "0");
}

TEST(without_devices_all_nodes_are_equally_fast)
{
    simulate("rounds=8 asynchrony=fedasync");
    assert_rows("SELECT count(*) FROM metrics WHERE split = 'train' AND model = 'meme' "
                "GROUP BY node",
                "2 2 2 2");
    assert_rows("SELECT staleness FROM rounds", "0.0 1.0 2.0 3.0 3.0 3.0 3.0 3.0");
}

TEST(a_buffer_of_all_the_nodes_is_a_synchronous_round)
{
    simulate(RANDOM_THROUGHOUT "data.partition=iid");
    simulate(RANDOM_THROUGHOUT "data.partition=iid asynchrony={'kind':'fedbuff','buffer':5}");
    assert_rows("SELECT count(model_sha256), count(DISTINCT model_sha256) FROM runs", "2|1");
}

TEST(a_node_that_is_100_times_slower_holds_nothing_up)
{
    write_text("trace.csv", "node,latency\n1,0.5\n2,0.5\n3,0.5\n4,50\n");
    simulate(TRACED "rounds=110 asynchrony={'kind':'fedbuff','buffer':3,'max_staleness':200}");
    assert_rows("SELECT sum(virtual_seconds) FROM rounds", "110.0");
    assert_rows("SELECT DISTINCT round FROM metrics WHERE node = 4 AND split = 'train'", "100");

    /* Under the usual bound it is never heard, and the records say so. */
    simulate(TRACED "rounds=50 asynchrony={'kind':'fedbuff','buffer':3}");
    assert_rows("SELECT round, node, reason FROM rejections WHERE run_id = 2",
                "21|4|late: its task is of round 1, and max_staleness is 20 "
                "42|4|late: its task is of round 22, and max_staleness is 20");
}

TEST(a_buffer_larger_than_the_nodes_that_are_left_ends_or_says_why_not)
{
    write_text("trace.csv", "node,time,latency,online\n1,0,1,1\n2,0,1,1\n3,0,1,1\n4,0,1,1\n"
                            "3,3,,0\n4,3,,0\n");
    simulate(TRACED "rounds=4 attendance.deadline=60 asynchrony={'kind':'fedbuff','buffer':3}");
    assert_rows("SELECT status FROM runs", "finished");
    assert_rows("SELECT participants FROM rounds WHERE round > 2", "2 2");

    assert_failed(simulate_with((fm_sim_options){0},
                                TRACED "rounds=4 attendance={'deadline':60,'quorum':'all'} "
                                       "asynchrony={'kind':'fedbuff','buffer':3}"),
                  "2 updates, for a quorum of 3");
}

TEST(nodes_without_rows_do_not_fill_the_buffer)
{
    simulate("data.limit=2 data.holdout=0 rounds=6 asynchrony=fedasync devices.speed=1");
    assert_rows("SELECT DISTINCT participants FROM rounds", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(updates_count_in_the_order_in_which_they_arrive),
        rigged(without_devices_all_nodes_are_equally_fast),
        rigged(a_buffer_of_all_the_nodes_is_a_synchronous_round),
        rigged(a_node_that_is_100_times_slower_holds_nothing_up),
        rigged(a_buffer_larger_than_the_nodes_that_are_left_ends_or_says_why_not),
        rigged(nodes_without_rows_do_not_fill_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
