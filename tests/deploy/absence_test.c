/* Nodes that are slow, paused, dead, late to join or early to leave. */
#include "tests/deploy/likeness.h"

#include <unistd.h>

#define BRIEF_DEADLINE "attendance.deadline=" BRIEF " attendance.if_short=skip "

/* Node 1 would train for hours. */
#define ONE_SLOW "overrides=[{'nodes':[1],'local_model':'mlp','train':{'epochs':1000000}}] "

static void start_fleet(const char *hub_flags)
{
    start_hub(hub_flags);
    start_nodes("");
    await_round_of(NODES);
}

static void assert_no_node_missed_a_round_twice(void)
{
    assert_rows("SELECT round, node FROM rejections GROUP BY round, node HAVING count(*) > 1", "");
}

static void go_on_without_node_3(void)
{
    await_event(HUB, "rejected node-3: round *, node 3: late: no answer within the deadline of *");
    await_event(HUB, "lost node-3: *");

    const size_t lost = committed_rounds() + 1;
    await_round_of(NODES - 1);
    await_records("SELECT status = 'lost' FROM nodes WHERE node = 3");
    assert_rows("SELECT DISTINCT name, substr(reason, 1, 5) FROM rejections WHERE node = 3",
                "node-3|late:");
    assert_string_equal(query("SELECT round FROM rejections WHERE node = 3 AND round > %zu", lost),
                        "");
    assert_no_node_missed_a_round_twice();
}

TEST(a_paused_node_is_late_once_a_round_then_lost_and_drawn_again_once_back)
{
    fleet_open(OVER_TCP, ENDLESS BRIEF_DEADLINE);
    start_fleet("--lease " AMPLE);
    signal_member(3, SIGSTOP);
    go_on_without_node_3();

    signal_member(3, SIGCONT);
    await_event(HUB, "back node-3: *");
    await_round_of(NODES);
}

TEST(a_dead_node_is_late_once_a_round_then_lost_and_drawn_again_once_restarted)
{
    fleet_open(OVER_TLS, ENDLESS BRIEF_DEADLINE);
    start_fleet("--lease " AMPLE);
    kill_member(3);
    go_on_without_node_3();

    start_again(3);
    await_event(3, "joined: *last at work in round *");
    await_round_of(NODES);
}

TEST(a_node_that_trains_for_longer_than_its_lease_keeps_it)
{
    fleet_open(OVER_TCP, ONE_SLOW);
    start_hub("--lease " AMPLE);
    start_nodes("");
    await_event(HUB, "ready: 3 of 3 *");
    await_event(1, "joined: *");

    /* From here on it is training, and sends only heartbeats. */
    const double since = query_number("SELECT printf('%%.8f', julianday('now'))");
    await_records("SELECT status = 'working' AND (julianday(heard_at) - %.8f) * 86400 > %s "
                  "FROM nodes WHERE node = 1",
                  since, AMPLE);
    assert_int_equal(committed_rounds(), 0);
    assert_int_equal(count_events(HUB, "lost node-1: *"), 0);

    stop_member(1);
    finish_member(HUB, 0);
    assert_rows("SELECT round, name, reason FROM rejections", "1|node-1|left before it answered");
}

TEST(a_node_gives_up_a_task_that_its_round_no_longer_wants)
{
    fleet_open(OVER_TCP, ENDLESS ONE_SLOW "nodes_per_round=2 attendance.extra=1");
    start_hub("--lease " BRIEF);
    start_nodes("");
    await_event(HUB, "rejected node-1: *late: the round already had its 2 updates");
    await_event(1, "late: round * went on without this node");
    stop_member(1);
}

/* With nodes that cannot be late, and an end a little past where the run stopped. */
static void lose_every_node(void)
{
    fleet_open(OVER_TCP, ENDLESS "attendance.quorum=all");
    start_fleet("");
    for (size_t node = 1; node <= NODES; node++)
        kill_member(node);
    kill_member(HUB);

    start_hub("--lease 0.1 --set attendance.deadline=0.1");
    await_failure(HUB, 1, "round *late: no answer*bring nodes back*goes on with run 1");
    assert_rows("SELECT status, error LIKE 'round %' FROM runs", "failed|1");
}

TEST(a_run_that_has_lost_every_node_resumes_by_number_to_the_simulators_result)
{
    lose_every_node();
    const size_t rounds = committed_rounds() + 3;
    start_hub(
        fm_phrase_of("--resume 1 --set rounds=%zu --set attendance.deadline=60", rounds).text);
    start_nodes("");
    finish_fleet();

    write_experiment(fm_phrase_of("rounds=%zu", rounds).text);
    assert_like_simulation();
    assert_like_local_models("");
}

TEST(with_every_node_gone_the_run_stops_and_the_same_command_goes_on)
{
    fleet_open(OVER_TCP, ENDLESS "attendance.deadline=" BRIEF);
    start_hub("");
    start_nodes("");
    await_event(HUB, "ready: 3 of 3 *");
    for (size_t node = 1; node <= NODES; node++)
        kill_member(node);
    await_failure(HUB, 1, "round *bring nodes back*the same command goes on with run 1");

    FM_OWNED(json_t) *result = json_of(program_of(HUB));
    assert_string_equal(fm_json_string(result, "status"), "failed");

    const size_t rounds = committed_rounds();
    write_experiment(ENDLESS);
    start_again(HUB);
    start_nodes("");
    await_records("SELECT checkpoint_round > %zu FROM runs WHERE id = 1", rounds);
    assert_rows("SELECT id FROM runs", "1");
}

TEST(nodes_may_join_late_and_leave_early_and_no_round_waits_for_them)
{
    fleet_open(OVER_TLS, ENDLESS);
    start_hub("--min-nodes 2");
    start_node(1, "");
    start_node(2, "");
    await_round_of(2);

    start_node(3, "");
    await_round_of(3);

    stop_member(1);
    await_event(HUB, "left node-1: node 1 has left");
    await_round_of(2);
    assert_rows("SELECT status FROM nodes WHERE node = 1", "left");
    assert_rows("SELECT reason FROM rejections WHERE reason NOT LIKE 'left %'", "");

    start_again(1);
    await_round_of(3);
}

TEST(an_aggregator_runs_out_of_patience_with_nodes_that_never_come)
{
    fleet_open(OVER_TCP, "");
    start_hub("--max-wait 0.1");
    await_failure(HUB, 1, "after 0.1* s, 0 of 3 nodes have joined; *--min-nodes*");
}

TEST(a_node_runs_out_of_patience_before_a_run_and_within_one)
{
    fleet_open(OVER_TCP, "");
    start_node(1, "--max-wait 0.1");
    await_failure(1, 1, "gave up after 0.1* s: *nothing listens there*");

    start_hub("--lease " BRIEF);
    await_event(HUB, "listening: *");
    start_again(1);
    await_event(1, "joined: *");
    kill_member(HUB);
    await_failure(1, 1, "gave up after 0.1* s: *");
}

TEST(a_node_that_is_refused_its_second_connection_says_so)
{
    fleet_open(OVER_TCP, "");
    start_hub("--max-connections 2");
    await_event(HUB, "listening: *");
    const int other = raw_connect(fleet_url());
    raw_greet(other);

    start_node(1, "");
    await_event(1, "outage: *");
    await_event(HUB, "refused*--max-connections*");
    close(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(a_paused_node_is_late_once_a_round_then_lost_and_drawn_again_once_back),
        deployed(a_dead_node_is_late_once_a_round_then_lost_and_drawn_again_once_restarted),
        deployed(a_node_that_trains_for_longer_than_its_lease_keeps_it),
        deployed(a_node_gives_up_a_task_that_its_round_no_longer_wants),
        deployed(a_run_that_has_lost_every_node_resumes_by_number_to_the_simulators_result),
        deployed(with_every_node_gone_the_run_stops_and_the_same_command_goes_on),
        deployed(nodes_may_join_late_and_leave_early_and_no_round_waits_for_them),
        deployed(an_aggregator_runs_out_of_patience_with_nodes_that_never_come),
        deployed(a_node_runs_out_of_patience_before_a_run_and_within_one),
        deployed(a_node_that_is_refused_its_second_connection_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
