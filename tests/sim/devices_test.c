/* Whole simulations on the virtual clock. */
#include "tests/support/records.h"
#include "tests/support/rig.h"

#define TRACED "devices.trace=trace.csv "

/* Every kind of trouble, drawn at random. */
#define ROUGH                                                                                 \
    RANDOM_THROUGHOUT                                                                         \
    "rounds=8 eval.every=2 attendance={'deadline':6,'quorum':3,'extra':2,'if_short':'skip'} " \
    "devices={'speed':0.0002,'latency':0.5,'jitter':0.5,'dropout':0.2,"                       \
    "'churn':{'online':40,'offline':5}} "

/* A task goes down and its update comes up, so these nodes take 2, 8, 4 and 6 seconds. */
static void write_latencies(void)
{
    write_text("trace.csv", "node,latency\n1,1\n2,4\n3,2\n4,3\n");
}

static fm_status resume(size_t run, const char *settings)
{
    return simulate_with((fm_sim_options){.run.resume = run, .run.threads = 2}, settings);
}

static void assert_rounds(const char *participants_and_seconds)
{
    assert_rows("SELECT participants, round(virtual_seconds, 6) FROM rounds",
                participants_and_seconds);
}

static void assert_trained(size_t round, const char *nodes)
{
    assert_string_equal(
        query("SELECT DISTINCT node FROM metrics WHERE split = 'train' AND round = %zu", round),
        nodes);
}

TEST(a_round_takes_as_long_as_its_slowest_node)
{
    /* From second 10 on, node 2 is quick and node 4 the slowest. Round 2 starts at 8. */
    write_text("trace.csv", "node,time,latency\n1,0,1\n2,0,4\n2,10,0.5\n3,0,2\n4,0,3\n");
    simulate(TRACED);
    assert_rounds("4|8.0 4|6.0 4|6.0");
}

TEST(a_task_takes_its_bytes_by_the_bandwidth_and_its_work_by_the_speed)
{
    /* 1,088 bytes each way at 1,000 a second, and 18 rows of 2 * 2 * 256 FLOP at 1,000 too. */
    simulate("algorithm=fedavg rounds=1 devices={'bandwidth':0.008,'speed':1e-6}");
    assert_rounds("4|20.608");
}

TEST(a_late_node_costs_the_deadline_and_does_not_train)
{
    write_latencies();
    simulate(TRACED "rounds=2 attendance.deadline=6");
    assert_rounds("3|6.0 3|6.0");
    assert_trained(2, "1 3 4");
    assert_rows("SELECT round, node, reason LIKE 'late: no answer%' FROM rejections",
                "1|2|1 2|2|1");
}

TEST(over_selection_ends_a_round_with_its_quickest_nodes)
{
    write_latencies();
    simulate(TRACED "rounds=1 nodes_per_round=2 attendance.extra=2");
    assert_rounds("2|4.0");
    assert_trained(1, "1 3");
    assert_rows("SELECT node FROM rejections WHERE reason LIKE '%already had its 2%'", "2 4");
}

#define THIRD_DIVERGES "overrides=[{'nodes':[3],'train':{'lr_scale':1e6}}] algorithm=fedavg "

TEST(nodes_without_rows_do_not_win_the_race)
{
    simulate("nodes=8 data.limit=2 data.holdout=0 nodes_per_round=2 attendance.extra=6 "
             "devices.speed=0.001");
    assert_rows("SELECT participants FROM rounds", "2 2 2");
}

TEST(a_node_that_was_too_slow_for_the_last_round_is_still_tuned)
{
    write_latencies();
    simulate(TRACED "rounds=1 nodes_per_round=2 attendance.extra=2 finetune.epochs=1");
    assert_rows(
        "SELECT node FROM metrics WHERE model = 'tuned' AND split = 'holdout' ORDER BY node",
        "1 2 3 4");
}

TEST(a_rejected_update_brings_in_the_next_quickest)
{
    write_latencies();
    simulate(TRACED THIRD_DIVERGES "rounds=1 nodes_per_round=2 attendance.extra=2");
    assert_rounds("2|6.0");
    assert_rows("SELECT node, substr(reason, 1, 4) FROM rejections", "2|late 3|out ");
}

TEST(a_node_that_goes_offline_loses_its_task_and_is_then_not_drawn)
{
    /* Rounds start at 0, 10 and 12. */
    write_text("trace.csv", "node,time,online,latency\n1,0,1,1\n2,0,1,2\n2,3,0,\n2,11,1,\n");
    simulate(TRACED "nodes=2 attendance.deadline=10");
    assert_rounds("1|10.0 1|2.0 2|4.0");
    assert_rows("SELECT round, node FROM rejections", "1|2");
}

TEST(a_round_waits_for_its_quorum_to_be_online)
{
    /* It looks every 256th of the deadline, and so finds node 2 at second 21. */
    write_text("trace.csv", "node,time,online,latency\n1,0,1,1\n2,0,0,2\n2,20.5,1,\n");
    simulate(TRACED "nodes=2 rounds=2 attendance={'deadline':256,'quorum':2}");
    assert_rounds("2|25.0 2|4.0");

    assert_failed(
        simulate_with((fm_sim_options){0}, TRACED "nodes=2 attendance={'deadline':20,'quorum':2}"),
        "round 1 needs 2 nodes, and after 20.0 s it has 1");
}

TEST(neither_threads_nor_a_resume_change_any_record)
{
    simulate(ROUGH);
    assert_ok(simulate_with((fm_sim_options){.run.threads = 7}, ROUGH));
    simulate(ROUGH "rounds=4");
    assert_ok(resume(3, "rounds=8"));

    assert_same_runs(1, 2);
    assert_same_runs(1, 3);
    assert_rows("SELECT min(participants), max(participants) FROM rounds", "0|5");
}

TEST(a_resume_refuses_a_trace_that_says_something_else)
{
    write_latencies();
    simulate(TRACED);
    write_text("trace.csv", "node,latency\n1,1\n2,5\n3,2\n4,3\n");
    assert_refused(resume(1, "rounds=4"), "devices.trace has changed");

    write_text("trace.csv", "latency,node\n3.0,4\n1,1\n4,2\n2,3\n");
    assert_ok(resume(1, "rounds=4"));
}

TEST(a_run_that_a_short_round_stopped_goes_on_with_other_attendance)
{
    /* Node 2 slows down after round 1, which ends at second 2. */
    write_text("trace.csv", "node,time,latency\n1,0,1\n2,0,0.5\n2,2,4\n");
    assert_failed(
        simulate_with((fm_sim_options){0}, TRACED "nodes=2 attendance={'deadline':5,'quorum':2}"),
        "round 2: 1 update, for a quorum of 2 (node 2: late");
    assert_failed(resume(1, ""), "round 2: 1 update");

    assert_ok(resume(1, "attendance.deadline=8"));
    assert_rounds("2|2.0 2|8.0 2|8.0");
    assert_rows("SELECT count(*) FROM rejections", "0");
    simulate(TRACED "nodes=2 attendance={'deadline':8,'quorum':2}");
    assert_same_runs(1, 2);
}

TEST(devices_change_no_model_while_nobody_is_late)
{
    simulate(RANDOM_THROUGHOUT);
    simulate(RANDOM_THROUGHOUT "devices={'speed':0.001,'latency':1,'jitter':1}");
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
    assert_rows("SELECT count(virtual_seconds) FROM rounds GROUP BY run_id", "0 3");
}

TEST(without_devices_extra_nodes_only_stand_in_for_rejected_ones)
{
    static const char settings[] = THIRD_DIVERGES "rounds=20 nodes_per_round=2 attendance.extra=2";
    simulate(settings);
    assert_ok(simulate_with((fm_sim_options){.run.threads = 7}, settings));
    assert_same_runs(1, 2);
    assert_rows("SELECT DISTINCT participants FROM rounds", "2");

    /* A node that is left out must not have trained either. */
    simulate(RANDOM_THROUGHOUT "rounds=20 attendance.extra=3");
    assert_ok(simulate_with((fm_sim_options){.run.threads = 7},
                            RANDOM_THROUGHOUT "rounds=20 attendance.extra=3"));
    assert_same_runs(3, 4);
}

TEST(nodes_that_are_equally_quick_are_left_out_equally_often)
{
    simulate("algorithm=local data.limit=6 data.holdout=0 rounds=200 nodes_per_round=2 "
             "attendance.extra=2 devices.latency=1");

    /* Each is expected 100 times, with a standard deviation of 7. Nodes 1 and 2 have more rows. */
    for (size_t node = 1; node <= 4; node++)
        assert_near(query_number("SELECT count(*) FROM metrics WHERE node = %zu", node), 100, 28);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_round_takes_as_long_as_its_slowest_node),
        rigged(a_task_takes_its_bytes_by_the_bandwidth_and_its_work_by_the_speed),
        rigged(a_late_node_costs_the_deadline_and_does_not_train),
        rigged(over_selection_ends_a_round_with_its_quickest_nodes),
        rigged(nodes_without_rows_do_not_win_the_race),
        rigged(a_node_that_was_too_slow_for_the_last_round_is_still_tuned),
        rigged(a_rejected_update_brings_in_the_next_quickest),
        rigged(a_node_that_goes_offline_loses_its_task_and_is_then_not_drawn),
        rigged(a_round_waits_for_its_quorum_to_be_online),
        rigged(neither_threads_nor_a_resume_change_any_record),
        rigged(a_resume_refuses_a_trace_that_says_something_else),
        rigged(a_run_that_a_short_round_stopped_goes_on_with_other_attendance),
        rigged(devices_change_no_model_while_nobody_is_late),
        rigged(without_devices_extra_nodes_only_stand_in_for_rejected_ones),
        rigged(nodes_that_are_equally_quick_are_left_out_equally_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
