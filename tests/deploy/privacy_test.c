/* Differential privacy among real processes, where the noise cannot be drawn again. */
#include "tests/deploy/fleet.h"

#include <unistd.h>

/* Under fedavg, every evaluation's task carries the noised model. */
#define PRIVATE "algorithm=fedavg attendance.quorum=all privacy={'clip':0.1,'noise':1} "

enum {
    KILLS = 12,
    OVER_A_ROUND = 4000, /* microseconds; pauses only scatter the kills */
};

static void run_fleet(void)
{
    start_hub("");
    start_nodes("");
    finish_fleet();
}

/* 1.00853 by the binomial sum, in mpmath. */
TEST(check_foretells_the_epsilon)
{
    write_experiment("nodes=4 nodes_per_round=2 privacy={'clip':1,'noise':4}");
    assert_contains(output_of(fedmeme(0, "check fleet.json")), "epsilon 1.009 after 3 rounds");
}

TEST(two_runs_of_one_seed_differ_and_spend_what_the_simulator_does)
{
    fleet_open(OVER_IPC, PRIVATE "rounds=100 privacy.budget=10");
    run_fleet();
    await_event(HUB, "warning: privacy.budget ends the run after round 3 of 100");
    run_fleet();
    fedmeme(0, "sim fleet.json --threads 1");

    assert_rows("SELECT count(DISTINCT model_sha256), count(DISTINCT epsilon) FROM runs", "3|1");
    assert_rows("SELECT count(epsilon) FROM rounds GROUP BY round, epsilon", "3 3 3");
}

/*
 * Triggers keep what a resume would replace: each epsilon that a checkpoint committed with the
 * model that it had, and each score of a global model with the epsilon that was committed by then.
 */
static void keep_history(void)
{
    query(
        "CREATE TABLE commits (epsilon, model);"
        "CREATE TRIGGER on_commit AFTER UPDATE OF checkpoint ON runs BEGIN "
        "INSERT INTO commits SELECT new.epsilon, data FROM state "
        "WHERE node = 0 AND part = 'model' AND checkpoint = new.checkpoint; END;"
        "CREATE TABLE scores (round, node, loss, committed);"
        "CREATE TRIGGER on_score AFTER INSERT ON metrics WHEN new.model = 'global' BEGIN "
        "INSERT INTO scores SELECT new.round, new.node, new.loss, max(epsilon) FROM commits; END");
}

TEST(no_kill_makes_the_aggregator_show_two_draws_for_one_round)
{
    fleet_open(OVER_IPC, PRIVATE ENDLESS "nodes_per_round=2");
    start_hub("");
    await_event(HUB, "listening: *");
    keep_history();
    start_nodes("");

    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    for (size_t kill = 0; kill < KILLS; kill++) {
        await_records("SELECT checkpoint_round > %zu FROM runs", committed_rounds());
        usleep((useconds_t)fm_random_below(&random, OVER_A_ROUND));

        const size_t member = kill % 4 == 3 ? 1 + fm_random_below(&random, NODES) : HUB;
        kill_member(member);
        start_again(member);
    }
    await_records("SELECT checkpoint_round > %zu FROM runs", committed_rounds());
    kill_member(HUB);

    assert_rows("SELECT count(*) FROM runs", "1");
    assert_true(query_number("SELECT count(DISTINCT epsilon) FROM commits") > KILLS);
    assert_rows("SELECT epsilon FROM commits GROUP BY epsilon HAVING count(DISTINCT model) > 1",
                "");
    assert_rows("SELECT round FROM scores GROUP BY round, node HAVING count(DISTINCT loss) > 1",
                "");
    assert_rows("SELECT round FROM scores JOIN rounds USING (round) WHERE committed IS NOT epsilon",
                "");
}

/* The failed write stands for a crash once the nodes have seen the model of round 3. */
TEST(a_round_whose_noise_is_drawn_is_neither_drawn_again_nor_called_off)
{
    fleet_open(OVER_IPC, PRIVATE "rounds=2");
    run_fleet();
    query("CREATE TRIGGER fail BEFORE INSERT ON rounds BEGIN SELECT raise(ABORT, 'no room'); END");
    start_hub("--resume 1 --set rounds=3");
    start_nodes("");
    await_failure(HUB, 1, "*no room*");

    assert_rows("SELECT checkpoint_round, epsilon > (SELECT max(epsilon) FROM rounds) FROM runs",
                "2|1");
    query("DROP TRIGGER fail; CREATE TABLE drawn AS SELECT data FROM state WHERE part = 'model'");

    start_hub("--resume 1 --set rounds=2");
    await_failure(HUB, 2, "*already drawn the noise of round 3*");
    start_hub("--resume 1");
    finish_fleet();
    assert_rows("SELECT count(*) FROM drawn JOIN state USING (data) WHERE part = 'model'", "1");
    assert_rows("SELECT round, participants FROM rounds JOIN runs USING (epsilon)", "3|3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(check_foretells_the_epsilon),
        deployed(two_runs_of_one_seed_differ_and_spend_what_the_simulator_does),
        deployed(no_kill_makes_the_aggregator_show_two_draws_for_one_round),
        deployed(a_round_whose_noise_is_drawn_is_neither_drawn_again_nor_called_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
