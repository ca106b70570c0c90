/* Gossip among real processes, with no aggregator. */
#include "base/file.h"
#include "tests/deploy/likeness.h"

#include <string.h>
#include <unistd.h>

#define FIVE "route=gossip nodes=5 rounds=6 data.partition=dirichlet "

static void list_peers(size_t count)
{
    FM_OWNED(fm_buffer) list = {0};
    fm_buffer_print(&list, "# all of us\n");
    for (size_t node = 1; node <= count; node++)
        fm_buffer_print(&list, "ipc://peer-%zu.socket\n", node);
    write_text("peers.txt", fm_buffer_text(&list));
}

static void plan_peers(size_t count, const char *settings)
{
    fleet_open(OVER_IPC, settings);
    list_peers(count);
}

static void start_peer(size_t node, const char *flags)
{
    start_member(node,
                 "peer fleet.json --id %zu --peers peers.txt --data shares/node-%zu.npz --state "
                 "state-%zu %s",
                 node, node, node, flags);
}

static void run_peers(size_t count, const char *flags)
{
    for (size_t node = 1; node <= count; node++)
        start_peer(node, flags);
    for (size_t node = 1; node <= count; node++)
        finish_member(node, 0);
}

/* In a peer's own records, beside those of runs.db. */
static const char *query_peer(size_t node, const char *sql)
{
    require(chdir(fm_phrase_of("state-%zu", node).text) == 0);
    require(fm_file_exists("runs.db") || symlink("node.db", "runs.db") == 0);
    const char *rows = query("%s", sql);
    require(chdir("..") == 0);
    return rows;
}

static void assert_same_model(size_t node, const char *flags)
{
    fedmeme(0, "export 1 --node %zu -o simulated.safetensors %s", node, flags);
    fedmeme(0, "export --state state-%zu -o deployed.safetensors %s", node, flags);
    assert_same_weights("deployed.safetensors", "simulated.safetensors");
}

static void assert_simulated_alike(size_t count, const char *flags)
{
    fedmeme(0, "sim fleet.json --threads 1 %s", flags);
    for (size_t node = 1; node <= count; node++) {
        assert_same_model(node, "--meme");

        FM_OWNED(fm_buffer) wanted = {0};
        fm_buffer_print(
            &wanted, "%s",
            query("SELECT round, model, split, loss FROM metrics WHERE node = %zu", node));
        assert_string_equal(query_peer(node, "SELECT round, model, split, loss FROM metrics"),
                            fm_buffer_text(&wanted));
    }
}

/* Until node 5 comes, its neighbours cannot end round 1, and so the others cannot end round 2. */
TEST(five_peers_give_the_simulators_bits_although_one_is_killed_and_restarted)
{
    plan_peers(5, FIVE);
    for (size_t node = 1; node <= 4; node++)
        start_peer(node, "");
    await_event(2, "round: 1/6*");
    kill_member(2);
    start_peer(5, "");
    await_event(4, "round: 1/6*");
    start_again(2);

    for (size_t node = 1; node <= 5; node++)
        finish_member(node, 0);
    assert_simulated_alike(5, "");
    assert_same_model(2, "--best");
    assert_string_equal(query_peer(2, "SELECT mode, status, count(distance), sum(bytes_up), "
                                      "sum(bytes_peer) / 1088 FROM runs, rounds"),
                        "peer|finished|6|0|12");
    const char *shown = output_of(fedmeme(0, "runs show 1 --db state-2/node.db"));
    assert_contains(shown, "gossip");
    assert_contains(shown, "on the holdouts; best ");
    assert_null(strstr(shown, "with 1 node"));
    assert_usage_error("export 1 --node 3 --db state-2/node.db -o x", "records of node 2");
}

/* Each holds two of the classes, and only together do they know all four. */
TEST(five_peers_on_fresh_graphs_agree_on_their_classes_and_give_the_simulators_bits)
{
    plan_peers(5, FIVE "algorithm=fedavg route.topology={'kind':'random','degree':1} "
                       "route.start=different data.partition=classes finetune.epochs=1");
    run_peers(5, "--set data.source=nodes");
    assert_simulated_alike(5, "");
}

TEST(peers_scale_a_table_by_the_rows_of_all)
{
    write_text("table.csv",
               "x,kind,label\n1,a,0\n2,a,1\n3,b,0\n4,a,1\n50,c,0\n60,c,1\n70,b,0\n80,c,1\n");
    plan_peers(
        2,
        "route=gossip nodes=2 data={'source':'table.csv','test_share':0,'partition':'sequential'}");
    write_text("1.csv", "x,kind,label\n1,a,0\n2,a,1\n3,b,0\n4,a,1\n");
    write_text("2.csv", "x,kind,label\n50,c,0\n60,c,1\n70,b,0\n80,c,1\n");

    start_peer(1, "--set data.source=nodes --data 1.csv");
    start_peer(2, "--set data.source=nodes --data 2.csv");
    finish_member(1, 0);
    finish_member(2, 0);
    assert_simulated_alike(2, "");
}

TEST(under_tls_a_run_is_extended_and_once_finished_stays_so)
{
    unsigned ports[2];
    fleet_open(OVER_TLS, "route=gossip nodes=2 rounds=2");
    const int held[] = {raw_reserve(&ports[0]), raw_reserve(&ports[1])};
    write_text("peers.txt",
               fm_phrase_of("tls+tcp://127.0.0.1:%u node-1\ntls+tcp://127.0.0.1:%u node-2\n",
                            ports[0], ports[1])
                   .text);

    for (size_t rounds = 2; rounds <= 4; rounds += 2) {
        for (size_t node = 1; node <= 2; node++)
            start_peer(node,
                       fm_phrase_of("--certs ca/node-%zu --set rounds=%zu", node, rounds).text);
        finish_member(1, 0);
        finish_member(2, 0);
    }
    assert_simulated_alike(2, "--set rounds=4");

    start_again(1);
    await_event(1, "ended: this run has finished*");
    finish_member(1, 0);
    start_peer(1, "--certs ca/node-2");
    await_failure(1, 2, "the certificate is node-2's, and in peers.txt node 1 is node-1");
    close(held[0]);
    close(held[1]);
}

TEST(a_dead_neighbour_is_waited_for_once_and_when_it_is_back_it_catches_up)
{
    plan_peers(3, "route=gossip attendance.deadline=" BRIEF " " ENDLESS);
    for (size_t node = 1; node <= 3; node++)
        start_peer(node, "");
    await_event(3, "round: *");
    kill_member(3);

    const size_t before = count_events(1, "rejected: *node 3: absent*");
    while (count_events(1, "rejected: *node 3: absent*") < before + 8 &&
           !program_has_ended(program_of(1)))
        nap();
    assert_in_range(count_events(1, "missed: node 3 has not answered*"), 0, before + 1);

    start_again(3);
    await_event(3, "skipped: from round * to *");
    await_event(1, "back: node 3 is heard from*");
    for (size_t node = 1; node <= 3; node++)
        stop_member(node);
}

TEST(peers_finish_without_one_that_never_comes)
{
    plan_peers(3, "route=gossip attendance.deadline=" AMPLE);
    run_peers(2, "");
    assert_string_equal(query_peer(1, "SELECT max(round) FROM rejections WHERE node = 3"), "3");

    start_peer(3, "--max-wait 0.1");
    await_failure(3, 1, "*node 1 is not ready*");
}

TEST(peers_that_differ_refuse_each_other_by_name_and_the_right_ones_wait)
{
    plan_peers(3, "route=gossip");
    start_peer(1, "");
    start_peer(2, "");
    start_peer(3, "--set train.batch=4");
    await_failure(3, 2, "node 1 is in another run: train.batch: 8 there, and 4 here*");
    await_event(1, "refused*node 3 is in another run*");

    start_peer(3, "--set data.source=nodes --set data.classes=[0,1,2,3,4]");
    await_failure(3, 2, "node 1 is in another run: the data's classes: *");

    start_peer(3, "--set local_model=mlp");
    for (size_t node = 1; node <= 3; node++)
        finish_member(node, 0);
}

TEST(what_cannot_work_is_refused_before_anything_is_recorded)
{
    static const char *const cases[][2] = {
        {"--set route=relay", "needs `fedmeme aggregator`"},
        {"--set nodes=4", "lists 3 peers, and the experiment has 4 nodes"},
        {"--id 4", "there is no node 4"},
        {"--set nodes_per_round=2", "nodes_per_round needs an aggregator"},
        {"--set attendance.quorum=all", "attendance.quorum needs an aggregator"},
        {"--peers twice.txt", "line 2: node 1 has the same address"},
        {"--peers any.txt", "line 1: tcp://127.0.0.1:0: name the one port"},
        {"--data none.npz", "none.npz"},
    };
    plan_peers(3, "route=gossip");
    write_text("twice.txt", "ipc://a\nipc://a\n");
    write_text("any.txt", "tcp://127.0.0.1:0\n");

    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_buffer) command = {0};
        fm_buffer_print(
            &command,
            "peer fleet.json --id 1 --peers peers.txt --data shares/node-1.npz --state state %s",
            cases[i][0]);
        assert_usage_error(fm_buffer_text(&command), cases[i][1]);
    }
    assert_false(fm_file_exists("state"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(five_peers_give_the_simulators_bits_although_one_is_killed_and_restarted),
        deployed(five_peers_on_fresh_graphs_agree_on_their_classes_and_give_the_simulators_bits),
        deployed(peers_scale_a_table_by_the_rows_of_all),
        deployed(under_tls_a_run_is_extended_and_once_finished_stays_so),
        deployed(a_dead_neighbour_is_waited_for_once_and_when_it_is_back_it_catches_up),
        deployed(peers_finish_without_one_that_never_comes),
        deployed(peers_that_differ_refuse_each_other_by_name_and_the_right_ones_wait),
        deployed(what_cannot_work_is_refused_before_anything_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
