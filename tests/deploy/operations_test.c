/* What an operator sees of a fleet. Between them, these tests start every thread of both daemons.
 */
#include "tests/deploy/fleet.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The whole reply. It lasts until the next call. */
static const char *get(size_t member, const char *path)
{
    static char reply[8192];
    const fm_phrase request = fm_phrase_of("GET %s HTTP/1.0\r\n\r\n", path);
    const int file = raw_connect(await_event(member, "http: http://127.0.0.1:*"));
    raw_send(file, request.text, strlen(request.text));

    const ssize_t size = recv(file, reply, sizeof reply - 1, MSG_WAITALL);
    require(size > 0);
    reply[size] = '\0';
    close(file);
    return reply;
}

static void await_metric(size_t member, const char *sample)
{
    eventually(strstr(get(member, "/metrics"), fm_phrase_of("\nfedmeme_%s\n", sample).text));
}

/* Node 3 is paused, so that the run stands in its first round, with the others' updates in. */
static void hold_first_round(const char *hub_flags, const char *node_flags)
{
    start_hub(hub_flags);
    start_node(3, node_flags);
    await_event(HUB, "ready: 1 of 3 *");
    signal_member(3, SIGSTOP);

    for (size_t node = 1; node < NODES; node++)
        start_node(node, node_flags);
    await_records("SELECT count(*) = 2 FROM nodes WHERE last_round = 1 AND status = 'idle'");
}

TEST(both_daemons_serve_health_and_metrics)
{
    fleet_open(OVER_TLS, "");
    hold_first_round("--http 0 --threads 2", "--http 0 --threads 2");
    assert_contains(get(HUB, "/healthz"), " 200 ");
    assert_contains(get(2, "/healthz"), " 200 ");
    assert_contains(get(HUB, "/metrics"), "# TYPE fedmeme_updates_total counter\n");

    await_metric(HUB, "rounds_planned 3");
    await_metric(HUB, "nodes{status=\"lost\"} 0");
    await_metric(2, "node 2");
    await_metric(2, "node_round 1");
    await_metric(2, "node_tasks_total 1");

    signal_member(3, SIGCONT);
    finish_fleet();
}

TEST(status_lists_the_nodes_and_when_each_was_heard)
{
    fleet_open(OVER_IPC, "");
    hold_first_round("", "");
    const char *table = output_of(fedmeme(0, "status"));
    assert_contains(table, "Run 1: fleet, running, after 0 of 3 rounds; 3 of 3 nodes have joined.");
    assert_contains(table, "node-2  idle");

    FM_OWNED(json_t) *status = json_of(fedmeme(0, "status --json"));
    const json_t *nodes = json_object_get(status, "nodes");
    const json_t *second = json_array_get(nodes, 1);
    assert_int_equal(json_array_size(nodes), NODES);
    assert_string_equal(fm_json_string(second, "name"), "node-2");
    assert_string_equal(fm_json_string(second, "status"), "idle");
    assert_int_equal(fm_json_count(second, "train_rows"), 24);
    assert_true(fm_json_real(second, "silent_seconds") >= 0);
    assert_contains(fm_json_string(second, "heard_at"), ":");
    assert_usage_error("status --db state-1/node.db", "has no run of an aggregator");
}

TEST(status_tells_when_the_aggregator_has_died)
{
    fleet_open(OVER_IPC, "");
    start_hub("");
    await_event(HUB, "listening: *");
    kill_member(HUB);

    const char *table = output_of(fedmeme(0, "status"));
    assert_contains(table, "fleet, interrupted, ");
    assert_contains(table, "No aggregator is running it");
}

TEST(nodes_meet_over_several_addresses_whose_ports_the_aggregator_reports)
{
    fleet_open(OVER_TCP, "");
    make_authority("ca");
    issue_node("ca", "node-2");

    /* The range is the fleet's own port, and maybe the one before it. */
    const unsigned last = port_of(fleet_url());
    start_member(HUB,
                 "aggregator fleet.json --certs ca/hub --listen tcp://127.0.0.1:%u-%u "
                 "--listen tls+tcp://127.0.0.1:0 --listen ipc://hub.socket",
                 last - 1, last);
    assert_in_range(port_of(await_event(HUB, "listening: tcp://*")), last - 1, last);

    start_node(1, fm_phrase_of("--connect %s", await_event(HUB, "listening: tcp://*")).text);
    start_node(
        2,
        fm_phrase_of("--certs ca/node-2 --connect %s", await_event(HUB, "listening: tls*")).text);
    start_node(3, fm_phrase_of("--connect %s", await_event(HUB, "listening: ipc://*")).text);
    finish_fleet();
    assert_contains(output_of(program_of(HUB)), "Run 1 finished after 3 rounds");
}

TEST(logs_are_text_by_default_and_results_go_to_standard_output)
{
    fleet_open(OVER_TCP, "nodes=1");
    FM_OWNED(program) node = {0};
    FM_OWNED(program) hub = {0};
    program_start(&node, "node --connect %s --data shares/node-1.npz --state own --name ward",
                  fleet_url());
    program_start(&hub, "aggregator fleet.json --listen %s", fleet_url());
    program_finish(&hub, 0);
    program_finish(&node, 0);

    assert_contains(errors_of(&hub), "Z info    joined    ward: as node 1, from 127.0.0.1:");
    assert_contains(errors_of(&node), "Z info    trained   round 3, in ");
    assert_contains(output_of(&hub), "Run 1 finished after 3 rounds");
    assert_string_equal(output_of(&node), "");
}

TEST(bad_input_is_an_event_like_any_other)
{
    fleet_open(OVER_TCP, "");
    start_hub("--set rouds=1");
    await_failure(HUB, 2, "*did you mean \"rounds\"*");
    start_hub("--min-nodes 4");
    await_failure(HUB, 2, "--min-nodes 4 is more than the run's 3 nodes");

    start_node(1, "--data missing.npz");
    await_failure(1, 2, "--data: there is no file missing.npz");
    start_node(1, "--local-model lenet");
    await_failure(1, 2, "--local-model: *lenet5*");
}

TEST(the_log_says_whom_the_aggregator_waits_for_and_until_when)
{
    fleet_open(OVER_IPC, ENDLESS "attendance.quorum=all");
    start_hub("--lease " AMPLE);
    start_node(1, "");
    await_event(HUB, "waiting: for 2 more nodes, until 2*Z (*); here: node-1; --max-wait *");

    start_node(2, "");
    start_node(3, "");
    await_round_of(NODES);
    kill_member(3);
    await_event(HUB, "waiting: in round * for node-3, until 2*Z (*); attendance.deadline *");
}

TEST(an_export_says_when_the_global_model_stands_in_for_a_nodes)
{
    fleet_open(OVER_IPC, "algorithm=fedavg");
    fedmeme(0, "sim fleet.json --threads 1");
    const char *said = errors_of(fedmeme(0, "export 1 --node 3 --best -o model"));
    assert_contains(said, " parameters, as safetensors).\n");
    assert_contains(said, "Under fedavg nodes have no models of their own, so this is the run's");
}

TEST(a_state_folder_gives_its_own_model_under_its_own_number_and_no_other)
{
    fleet_open(OVER_IPC, "");
    start_hub("");
    start_nodes("");
    finish_fleet();
    await_event(2, "joined: *; kept as run 1 in state-2");

    fedmeme(0, "export 1 --state state-2 --node 2 -o own.safetensors");
    assert_usage_error("export --state state-2 --node 0 -o other", "have no global model");
    assert_usage_error("export 1 --db state-2/node.db --node 0 -o other", "have no global model");
    assert_usage_error("export --state state-2 --node 1 -o other", "and not of node 1");
    assert_usage_error("export -o other", "only --state can do without it");
    assert_usage_error("status --db state-2/node.db", "`fedmeme runs list --db state-2/node.db`");
    assert_usage_error("status --db none.db", "name the aggregator's with --db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(both_daemons_serve_health_and_metrics),
        deployed(status_lists_the_nodes_and_when_each_was_heard),
        deployed(status_tells_when_the_aggregator_has_died),
        deployed(nodes_meet_over_several_addresses_whose_ports_the_aggregator_reports),
        deployed(logs_are_text_by_default_and_results_go_to_standard_output),
        deployed(bad_input_is_an_event_like_any_other),
        deployed(the_log_says_whom_the_aggregator_waits_for_and_until_when),
        deployed(an_export_says_when_the_global_model_stands_in_for_a_nodes),
        deployed(a_state_folder_gives_its_own_model_under_its_own_number_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
