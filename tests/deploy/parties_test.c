/* How peers and shards come into a deployed run, and go. */
#include "base/file.h"
#include "tests/deploy/likeness.h"

#define TWO_SHARDS "route={'kind':'servers','shards':2} train.steps=1 "

enum {
    SHARD = NODES + 1
};

static void start_shard(const char *flags)
{
    start_member(SHARD, "shard --connect %s %s", fleet_url(), flags);
}

TEST(flags_that_cannot_work_are_refused_before_anything_starts)
{
    fleet_open(OVER_IPC, TWO_SHARDS);
    const char *const cases[][2] = {
        {"shard --connect ipc://hub --state s", "--listen URL is missing"},
        {"shard --connect ipc://hub --state s --listen tcp://192.0.2.1:1", "--insecure"},
        {"shard --connect ipc://hub --state s --listen " ANY_TLS, "TLS needs --certs"},
        {"shard --connect ipc://hub --state s --listen " ANY_TCP " --advertise 0.0.0.0",
         "what the others dial"},
        {"node --connect ipc://hub --state s --data shares/node-1.npz --advertise localhost",
         "--listen, which is missing"},
        {"node --connect ipc://hub --state s --data shares/node-1.npz --shards 1",
         "--shard-listen"},
        {"aggregator fleet.json --listen ipc://hub --shards 3", "this experiment has 2 shards"},
        {"aggregator fleet.json --listen ipc://hub --shards 2 --shard-listen tcp://127.0.0.1:1",
         "1 port for 2 shards"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_usage_error(cases[i][0], cases[i][1]);
    assert_false(fm_file_exists("s"));
}

TEST(gossip_needs_nodes_that_listen_and_no_shard)
{
    fleet_open(OVER_TCP, "route=gossip");
    start_hub("");
    start_node(1, "");
    await_failure(1, 2, "under the route gossip * needs --listen*");
    start_shard("--listen " ANY_TCP " --state shard");
    await_failure(SHARD, 2, "* has no use for a shard: its route is gossip");
    start_node(1, "--listen " ANY_TCP " --shards 1");
    await_failure(1, 2, "--shards: * has no use for a shard*");

    const fm_phrase outside = fm_phrase_of("localhost:%u", port_of(fleet_url()));
    start_node(2, fm_phrase_of("--listen " ANY_TCP " --advertise %s", outside.text).text);
    await_event(HUB, fm_phrase_of("joined node-2: *; listens at tcp://%s", outside.text).text);
    assert_contains(output_of(fedmeme(0, "status")), outside.text);
}

TEST(the_aggregator_names_the_shards_that_it_lacks)
{
    fleet_open(OVER_IPC, "route={'kind':'servers','shards':3}");
    start_hub("--max-wait 0.1");
    await_failure(HUB, 1, "after * the run still lacks shards 1, 2, 3; *");
}

TEST(under_tls_a_shard_must_come_back_with_its_state_and_the_run_then_goes_on)
{
    fleet_open(OVER_TLS, TWO_SHARDS ENDLESS "attendance.quorum=all");
    issue_node("ca", "store");
    start_hub("--shards 1");
    start_nodes("");
    await_event(HUB, "waiting: for shard 2, until *--max-wait*");
    start_shard("--certs ca/store --listen " ANY_TLS " --state kept");
    await_round_of(NODES);

    kill_member(SHARD);
    start_shard("--certs ca/store --listen " ANY_TLS " --state empty");
    await_failure(SHARD, 2, "*this state folder lacks what shard 2 held in round *");
    start_shard("--certs ca/store --listen " ANY_TLS " --state kept");
    await_round_of(NODES);

    stop_member(HUB);
    const size_t rounds = committed_rounds() + 2;
    start_hub(fm_phrase_of("--shards 1 --resume 1 --set rounds=%zu", rounds).text);
    finish_fleet();
    finish_member(SHARD, 0);
    write_experiment(fm_phrase_of(TWO_SHARDS "rounds=%zu", rounds).text);
    assert_like_simulation();

    assert_rows("SELECT node, name, status FROM nodes WHERE role = 'shard' AND node = 4",
                "4|hub/1|finished");
    assert_contains(output_of(fedmeme(0, "status")), "3 of 3 nodes have joined");
    assert_usage_error("export --state kept -o slice", "a shard has only a slice");

    assert_true(fm_file_is_folder("runs.db-run1.files/inner-1"));
    fedmeme(0, "runs rm 1");
    assert_false(fm_file_exists("runs.db-run1.files"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(flags_that_cannot_work_are_refused_before_anything_starts),
        deployed(gossip_needs_nodes_that_listen_and_no_shard),
        deployed(the_aggregator_names_the_shards_that_it_lacks),
        deployed(under_tls_a_shard_must_come_back_with_its_state_and_the_run_then_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
