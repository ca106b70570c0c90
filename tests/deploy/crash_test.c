/*
 * SIGKILL at seeded moments, and the same command again. The seed decides who dies and when; what
 * it is doing just then is up to the machine.
 *
 * For a longer search, FEDMEME_TEST_SEEDS=1-300 runs those seeds, and also kills around the end of
 * each run, where a kill can cost a lease.
 */
#include "tests/deploy/likeness.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ROUNDS = 24,
    KILLS_AT_AN_EDGE = 3,
    MOST_SEEDS = 20,

    /* Microseconds. Pauses only scatter the kills, and any length will do. */
    OVER_A_START = 25000,
    OVER_A_ROUND = 4000,
    OVER_AN_END = 20000,
};

typedef struct toll {
    size_t hubs; /* kills with some rounds committed, and some still to come */
    size_t nodes;
} toll;

static const char *searched_seeds(void)
{
    return getenv("FEDMEME_TEST_SEEDS");
}

static bool run_is_over(void)
{
    return query_number("SELECT status = 'finished' FROM runs WHERE id = 1") != 0;
}

/* False if it had just ended by itself. */
static bool strike(size_t member, fm_random *random, size_t longest_pause)
{
    usleep((useconds_t)fm_random_below(random, longest_pause));
    if (program_of(member)->pid == 0)
        return false;

    signal_member(member, SIGKILL);
    const int status = await_end(member);
    if (status != 0)
        assert_int_equal(status, -SIGKILL);
    return status != 0;
}

/* The last node is held back, so that the run cannot get away. */
static void kill_around_the_start(fm_random *random)
{
    start_hub(searched_seeds() ? "--lease 3" : "--lease 10");
    for (size_t node = 1; node < NODES; node++)
        start_node(node, "");

    for (size_t kill = 0; kill < KILLS_AT_AN_EDGE; kill++) {
        const size_t member = fm_random_below(random, NODES);
        require(strike(member, random, OVER_A_START));
        start_again(member);
    }
    start_node(NODES, "");
}

/* The same command after a finished run would rightly start a new one. */
static bool kill_and_revive(size_t member, fm_random *random, size_t longest_pause)
{
    if (!strike(member, random, longest_pause))
        return false;

    const size_t rounds = committed_rounds();
    if (!run_is_over())
        start_again(member);
    return rounds > 0 && rounds < ROUNDS;
}

static void kill_within(toll *landed, fm_random *random)
{
    await_records("SELECT count(*) = %d FROM nodes", NODES);
    for (size_t round = 0; round < ROUNDS - 4; round = committed_rounds() + 1) {
        if (round > 0)
            await_records("SELECT checkpoint_round >= %zu FROM runs", round);

        const size_t member = fm_random_below(random, 3) ? 1 + fm_random_below(random, NODES) : HUB;
        *(member == HUB ? &landed->hubs : &landed->nodes) +=
            kill_and_revive(member, random, OVER_A_ROUND);
        if (program_of(HUB)->pid == 0)
            return;
    }
}

static void kill_around_the_end(fm_random *random)
{
    await_records("SELECT checkpoint_round >= %d FROM runs", ROUNDS - 1);
    for (size_t kill = 0; kill < KILLS_AT_AN_EDGE; kill++)
        kill_and_revive(fm_random_below(random, NODES + 1), random, OVER_AN_END);
}

/* A node that is started again after it has heard of the end waits for another run. */
static void finish_survivors(void)
{
    if (program_of(HUB)->pid > 0)
        finish_member(HUB, 0);

    for (size_t node = 1; node <= NODES; node++) {
        const program *p = program_of(node);
        if (p->pid == 0)
            continue;

        eventually(program_has_ended(p) || count_events(node, "outage: *") > 0 ||
                   count_events(node, "ended: *") > 0);
        if (count_events(node, "joined: *") > 0)
            finish_member(node, 0);
        else
            kill_member(node);
    }
}

static void survive_seed(toll *landed, transport over, size_t seed)
{
    static const char *const variants[] = {"", "nodes_per_round=2 eval.every=3", "algorithm=fedavg",
                                           "lr.decay={'kind':'plateau','on':'node'}"};
    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, "rounds=%d attendance.quorum=all train.optimizer=adam seed=%zu %s",
                    ROUNDS, seed, variants[seed % FM_COUNT(variants)]);
    fleet_open(over, fm_buffer_text(&settings));

    fm_random random = fm_random_stream(seed, FM_FOR_CHECKING, over, 0);
    kill_around_the_start(&random);
    kill_within(landed, &random);
    if (searched_seeds())
        kill_around_the_end(&random);
    finish_survivors();

    assert_rows("SELECT id, status FROM runs", "1|finished");
    assert_like_simulation();
    if (query_number("SELECT algorithm = 'fml' FROM runs WHERE id = 1") != 0)
        assert_like_local_models("");
}

static void survive_kills(transport over)
{
    size_t seed = over;
    size_t last = seed;
    if (searched_seeds()) {
        char *dash;
        seed = strtoul(searched_seeds(), &dash, 10);
        last = *dash ? strtoul(dash + 1, NULL, 10) : seed;
    }

    /* A test that is starved of time may see a whole run go by, and must then try another. */
    toll landed = {0};
    for (; seed <= last || landed.hubs < 2 || landed.nodes < 3; seed++) {
        require(seed <= last + MOST_SEEDS);
        print_message("seed %zu\n", seed);
        require(fleet_leave(NULL) == 0 && fleet_enter(NULL) == 0);
        survive_seed(&landed, over, seed);
    }
    print_message("within a run, %zu kills of the aggregator and %zu of nodes\n", landed.hubs,
                  landed.nodes);
}

TEST(kills_at_any_moment_change_no_bit_over_tcp)
{
    survive_kills(OVER_TCP);
}

TEST(kills_at_any_moment_change_no_bit_over_tls)
{
    survive_kills(OVER_TLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(kills_at_any_moment_change_no_bit_over_tcp),
        deployed(kills_at_any_moment_change_no_bit_over_tls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
