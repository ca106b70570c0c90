/* Runs that are stopped or extended, and nodes that outlast them. */
#include "tests/deploy/likeness.h"

static void finish_after(size_t rounds)
{
    start_hub(fm_phrase_of("--resume 1 --set rounds=%zu", rounds).text);
    finish_fleet();

    write_experiment(fm_phrase_of("rounds=%zu", rounds).text);
    assert_like_simulation();
    assert_like_local_models("");
}

TEST(sigterm_stops_the_aggregator_and_its_nodes_wait_for_it)
{
    fleet_open(OVER_TCP, ENDLESS);
    start_hub("");
    start_nodes("");
    await_round_of(NODES);
    stop_member(HUB);
    await_event(HUB, "stopped: stopped; the same command goes on with run 1");

    FM_OWNED(json_t) *result = json_of(program_of(HUB));
    assert_string_equal(fm_json_string(result, "status"), "interrupted");
    assert_int_equal(fm_json_count(result, "rounds"), committed_rounds());
    assert_rows("SELECT status FROM runs", "interrupted");

    start_again(HUB);
    await_event(HUB, "run: run 1 *resumed after round *");
    await_round_of(NODES);
    stop_member(HUB);
    finish_after(committed_rounds() + 2);
}

TEST(a_finished_run_is_extended_to_the_result_of_a_longer_one)
{
    fleet_open(OVER_IPC, "");
    start_hub("");
    start_nodes("");
    finish_fleet();

    start_nodes("");
    finish_after(5);
}

TEST(an_extension_waits_for_its_nodes_as_a_new_run_does)
{
    fleet_open(OVER_IPC, "");
    start_hub("");
    start_nodes("");
    finish_fleet();

    start_hub("--resume 1 --set rounds=5 --set attendance.deadline=0.1 --lease 0.1 --max-wait 0.3");
    await_failure(HUB, 1, "after 0.3* s, 0 of 3 nodes have joined; *");
}

TEST(nodes_that_stay_outwait_an_outage_and_keep_a_model_for_each_run)
{
    fleet_open(OVER_TLS, "");
    start_hub("");
    start_nodes("--stay --max-wait 0.1");
    finish_member(HUB, 0);
    assert_like_simulation();
    for (size_t node = 1; node <= NODES; node++)
        await_event(node, "ended: *waiting for the next");

    write_experiment(ENDLESS "model=mlp");
    start_again(HUB);
    await_round_of(NODES);
    kill_member(HUB);

    write_experiment(fm_phrase_of("rounds=%zu model=mlp", committed_rounds() + 2).text);
    start_hub(fm_phrase_of("--resume 3 --set rounds=%zu", committed_rounds() + 2).text);
    finish_member(HUB, 0);
    assert_like_simulation();
    assert_like_local_models("");

    for (size_t node = 1; node <= NODES; node++)
        stop_member(node);
    fedmeme(0, "export 2 --node 1 -o simulated.safetensors");
    fedmeme(0, "export 1 --state state-1 -o deployed.safetensors");
    assert_same_weights("deployed.safetensors", "simulated.safetensors");
}

TEST(a_run_that_has_diverged_does_not_advise_the_same_command)
{
    fleet_open(OVER_TCP, "lr.base=1e6 model=mlp train.epochs=20");
    start_hub("");
    start_nodes("");
    await_failure(HUB, 1, "round *every update was rejected*lower lr.base or set train.clip");
    await_event(HUB, "rejected node-2: round *, node 2, tensor *");
}

#define COSINE "lr.decay={'kind':'cosine','floor':0.01} "

TEST(continuing_extends_the_run_of_that_name_and_starts_no_other)
{
    fleet_open(OVER_IPC, COSINE);
    start_hub("--continue");
    start_nodes("--stay");
    finish_member(HUB, 0);

    write_experiment(COSINE "rounds=5");
    for (int boot = 0; boot < 2; boot++) {
        start_again(HUB);
        finish_member(HUB, 0);
        assert_rows("SELECT id, status, checkpoint_round, config ->> '$.lr.decay.rounds' FROM runs",
                    "1|finished|5|3");
    }

    write_experiment(COSINE "rounds=4");
    start_again(HUB);
    await_failure(HUB, 2, "run 1 has already done 5 rounds*");
    write_experiment(COSINE "rounds=5 seed=77");
    start_again(HUB);
    await_failure(HUB, 2, "*differs from that of run 1 in seed*another name*");

    write_experiment("name=next");
    start_again(HUB);
    finish_member(HUB, 0);
    assert_rows("SELECT id, name FROM runs", "1|fleet 2|next");
}

TEST(a_restart_waits_only_for_the_nodes_that_had_joined)
{
    fleet_open(OVER_IPC, ENDLESS);
    start_hub("--min-nodes 2");
    start_node(1, "");
    start_node(2, "");
    await_round_of(2);
    kill_member(HUB);

    start_hub("--lease 1000");
    await_event(HUB, "waiting: for 2 nodes, *missing: node-1, node-2; --lease *");
    await_round_of(2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(sigterm_stops_the_aggregator_and_its_nodes_wait_for_it),
        deployed(a_finished_run_is_extended_to_the_result_of_a_longer_one),
        deployed(an_extension_waits_for_its_nodes_as_a_new_run_does),
        deployed(nodes_that_stay_outwait_an_outage_and_keep_a_model_for_each_run),
        deployed(a_run_that_has_diverged_does_not_advise_the_same_command),
        deployed(continuing_extends_the_run_of_that_name_and_starts_no_other),
        deployed(a_restart_waits_only_for_the_nodes_that_had_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
