/* Nodes whose certificates are revoked stay out, are not waited for, and can come back. */
#include "tests/deploy/fleet.h"

static void revoke_at_hub(const char *name)
{
    revoke_name("ca", name);
    copy_file("ca/crl.pem", "ca/hub/crl.pem");
}

static void finish_first_run(const char *settings)
{
    fleet_open(OVER_TLS, settings);
    start_hub("");
    start_nodes("");
    finish_fleet();
}

TEST(a_restart_with_an_older_list_lets_no_one_back_in)
{
    fleet_open(OVER_TLS, "");
    copy_file("ca/crl.pem", "first.pem");
    revoke_at_hub("node-1");
    start_hub("");
    await_event(HUB, "revocations: read ca/hub/crl.pem: 1 certificate revoked");
    await_event(HUB, "listening: *");
    kill_member(HUB);

    copy_file("first.pem", "ca/hub/crl.pem");
    start_again(HUB);
    await_event(HUB, "revocations: ca/hub/crl.pem is older than *");
    start_node(1, "");
    await_failure(1, 2, "*node-1 has been revoked");
}

TEST(a_round_does_not_wait_for_a_revoked_node_that_never_calls)
{
    fleet_open(OVER_TLS, ENDLESS);
    start_hub("--lease 1000");
    start_nodes("");
    await_round_of(NODES);
    kill_member(2);

    revoke_at_hub("node-2");
    await_round_of(NODES - 1);
    await_records("SELECT status = 'revoked' FROM nodes WHERE node = 2");

    const char *table = output_of(fedmeme(0, "status"));
    assert_contains(table, "3 of 3 nodes have joined, and 2 are here.");
    assert_contains(table, "node-2  revoked");
}

TEST(an_extension_does_not_wait_for_a_node_that_was_revoked_since)
{
    finish_first_run("");
    revoke_at_hub("node-3");
    start_hub("--resume 1 --set rounds=4");
    await_event(
        HUB,
        "waiting: for 2 nodes, until 2*Z (*); missing: node-1, node-2; --max-wait *--min-nodes*");

    start_again(1);
    start_again(2);
    finish_member(HUB, 0);
    assert_rows("SELECT participants FROM rounds", "3 3 3 2");
    assert_rows("SELECT status FROM nodes", "finished finished revoked");
}

TEST(a_lost_score_is_not_counted_as_a_rejected_update)
{
    finish_first_run("");
    query("INSERT INTO rejections (run_id, round, node, reason) "
          "VALUES (1, 2, 1, 'unscored: left'), (1, 3, 1, 'late')");
    assert_contains(output_of(fedmeme(0, "runs show 1")), "1 update; the table `rejections`");

    FM_OWNED(json_t) *status = json_of(fedmeme(0, "status --json"));
    const json_t *first = json_array_get(json_object_get(status, "nodes"), 0);
    assert_int_equal(fm_json_count(first, "rejections"), 1);
}

TEST(a_quorum_of_all_waits_for_a_revoked_node_and_says_so)
{
    finish_first_run("attendance.quorum=all");
    revoke_at_hub("node-3");
    start_hub("--resume 1 --set rounds=4");
    await_event(HUB, "waiting: for 3 nodes, *node-3 (revoked); *attendance.quorum asks for all");
}

TEST(a_node_that_stays_is_refused_aloud_after_an_outage_and_takes_up_a_new_certificate)
{
    fleet_open(OVER_TLS, "");
    revoke_at_hub("node-1");
    start_hub("");
    start_node(1, "--stay");
    await_event(1, "refused: *has been revoked*");

    kill_member(HUB);
    await_event(1, "outage: *");
    start_again(HUB);
    await_event(1, "reached: *");
    eventually(count_events(1, "refused: *has been revoked*") >= 2);

    fedmeme(0, "certs issue node-1 -o renewed");
    require(rename("renewed/key.pem", "ca/node-1/key.pem") == 0);
    require(rename("renewed/cert.pem", "ca/node-1/cert.pem") == 0);
    await_event(1, "joined: *");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(a_restart_with_an_older_list_lets_no_one_back_in),
        deployed(a_round_does_not_wait_for_a_revoked_node_that_never_calls),
        deployed(an_extension_does_not_wait_for_a_node_that_was_revoked_since),
        deployed(a_lost_score_is_not_counted_as_a_rejected_update),
        deployed(a_quorum_of_all_waits_for_a_revoked_node_and_says_so),
        deployed(a_node_that_stays_is_refused_aloud_after_an_outage_and_takes_up_a_new_certificate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
