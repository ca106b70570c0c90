/*
 * The deployed protocol under seeded faults: the real state machines and messages, between made-up
 * processes on a made-up network and clock. audit.c checks each commit as it is made, and this file
 * checks how the run ends.
 */
#include "tests/sim/faults/aggregator_process.h"
#include "tests/sim/faults/node_process.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SEEDS_EACH = 40,

    /* In ticks. A node that has had no trouble for this long is back, and holds a lease. */
    RECOVERY = LEASE + 2 * CALL_TIMEOUT,

    /* After the faults, the round under way may cost two deadlines, and the others none. */
    DEADLINE = 100,
    CALM_ROUND = 80,
    LONGEST_CALM = 2 * DEADLINE + RECOVERY + ROUNDS * CALM_ROUND,
};

static const char *const algorithms[] = {"fml", "fedavg", "local"};

/* Names the run under way, for when it fails. */
static char culprit[512];

typedef struct cluster {
    weather weather;
    network network;
    audit books;
    aggregator_process aggregator;
    node_process nodes[NODES + 1];
} cluster;

static void cluster_cleanup(cluster *c)
{
    for (size_t node = 1; node <= NODES; node++)
        node_process_cleanup(&c->nodes[node]);
    aggregator_process_cleanup(&c->aggregator);
    network_cleanup(&c->network);
}

static void cluster_open(cluster *c, const rig *r, uint64_t seed, size_t counts[EVENTS])
{
    c->weather = weather_of(seed, counts);
    c->network.weather = &c->weather;
    c->books.rig = r;
    c->aggregator = (aggregator_process){&c->network, &c->books, .upload_slots = 1 + seed % 2,
                                         .settled = seed % 3 > 0};
    for (size_t node = 1; node <= NODES; node++)
        c->nodes[node] = (node_process){&c->network, &c->books, .number = node};
}

static void tick(cluster *c)
{
    network_tick(&c->network);
    aggregator_process_tick(&c->aggregator);
    for (size_t node = 1; node <= NODES; node++)
        node_process_tick(&c->nodes[node]);
    c->weather.now++;
}

/* An aggregator cannot wait for ever for a node that is away, but it must tell all others. */
static void run_to_the_end(cluster *c)
{
    weather *w = &c->weather;
    while (c->aggregator.stage != AGGREGATOR_EXITED) {
        require(w->now < w->calm + LONGEST_CALM);
        tick(c);
    }
    require(c->books.rounds == ROUNDS);

    for (size_t node = 1; node <= NODES; node++) {
        const size_t troubled = fm_max(w->troubled[0], w->troubled[node]);
        require(c->nodes[node].told || w->now < fm_min(troubled, w->calm) + RECOVERY);
    }
    w->counts[END_AFTER_CALM] += w->now >= w->calm + RECOVERY;
}

/* The same experiment with no network at all. */
typedef struct reference {
    uint64_t reports[ROUNDS + 1];
    fm_digest hash;
} reference;

static reference run_by_hand(rig *r)
{
    reference wanted = {0};
    for (size_t round = 1; round <= ROUNDS; round++)
        wanted.reports[round] = report_fingerprint(rig_finish_round(r));
    wanted.hash = rig_hash(r);
    return wanted;
}

static void assert_same_results(const cluster *c, const rig *r, const reference *wanted)
{
    fm_digest hash;
    assert_ok(fm_aggregator_hash(&hash, c->aggregator.board.aggregator, &check_error));
    assert_string_equal(hash.hex, wanted->hash.hex);

    for (size_t round = 1; round <= ROUNDS; round++)
        require(c->books.reports[round] == wanted->reports[round]);
    for (size_t node = 1; node <= NODES; node++)
        require(model_fingerprint(&c->nodes[node].state) == model_fingerprint(&r->states[node]));
}

static void run_seeds(size_t counts[EVENTS], uint64_t first, const char *settings)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, settings);
    const fm_algorithm *algorithm = fm_algorithm_of(r.experiment);
    const reference wanted = run_by_hand(&r);

    for (uint64_t seed = first; seed < first + SEEDS_EACH; seed++) {
        snprintf(culprit, sizeof culprit, "with seed %zu of: %s\n", (size_t)seed, settings);
        FM_OWNED(cluster) c = {0};
        cluster_open(&c, &r, seed, counts);
        r.experiment->algorithm.kind = &audit_watch(&c.books, algorithm)->kind;

        run_to_the_end(&c);
        if (r.experiment->attendance.quorum == FM_QUORUM_ALL)
            assert_same_results(&c, &r, &wanted);
    }
    *culprit = '\0';
}

/*
 * `unseen` has a bit for each event that these settings need not bring about. All others must
 * happen.
 */
static void require_events(const size_t counts[EVENTS], unsigned unseen)
{
    for (event what = 0; what < EVENTS; what++)
        if (counts[what] == 0 && !(unseen >> what & 1))
            check_fail(__FILE__, __LINE__, "this never happened: %s", event_name(what));
}

static void run_algorithms(uint64_t first, const char *attendance, unsigned unseen)
{
    size_t counts[EVENTS] = {0};
    for (size_t i = 0; i < FM_COUNT(algorithms); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings,
                        "nodes=%d rounds=%d data.partition=dirichlet attendance.deadline=%g "
                        "algorithm=%s %s",
                        NODES, ROUNDS, seconds_in(DEADLINE), algorithms[i], attendance);
        run_seeds(counts, first + i * SEEDS_EACH, fm_buffer_text(&settings));
    }

    require_events(counts, unseen | 1U << UPDATE_STALE);
}

static const unsigned NOBODY_IS_LATE =
    1U << UPDATE_LATE | 1U << TASK_GIVEN_UP | 1U << ROUND_SKIPPED;

TEST(under_a_quorum_of_all_faults_change_no_result)
{
    run_algorithms(1000, "attendance.quorum=all", NOBODY_IS_LATE);
}

TEST(under_a_quorum_of_all_faults_change_no_draw)
{
    run_algorithms(2000, "attendance.quorum=all nodes_per_round=3 eval.every=2", NOBODY_IS_LATE);
}

TEST(a_small_quorum_merges_exactly_the_updates_that_came_in_time)
{
    run_algorithms(3000, "attendance.quorum=2", 1U << ROUND_SKIPPED);
}

TEST(extra_nodes_never_put_more_updates_into_a_round)
{
    run_algorithms(4000, "nodes_per_round=2 attendance.extra=2 eval.every=2", 1U << ROUND_SKIPPED);
}

TEST(a_skipped_round_leaves_no_trace_in_the_model)
{
    run_algorithms(5000, "nodes_per_round=4 attendance.quorum=4 attendance.if_short=skip",
                   1U << ROUND_SHORT);
}

TEST(faults_change_nothing_that_the_parts_of_an_algorithm_remember)
{
    static const char *const parts[] = {
        "algorithm=scaffold codec={'kind':'topk','share':0.1} server_optimizer=adam",
        "algorithm=ditto codec=int8 merge=median server_optimizer={'kind':'sgd','momentum':0.9}",
    };
    size_t counts[EVENTS] = {0};
    for (size_t i = 0; i < FM_COUNT(parts); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings,
                        "nodes=%d nodes_per_round=3 rounds=%d attendance.quorum=all "
                        "attendance.deadline=%g %s",
                        NODES, ROUNDS, seconds_in(DEADLINE), parts[i]);
        run_seeds(counts, 6000 + i * SEEDS_EACH, fm_buffer_text(&settings));
    }
}

TEST(a_stale_update_counts_once_and_against_the_model_that_it_started_from)
{
    static const char *const kinds[] = {
        "asynchrony=fedasync",
        "asynchrony={'kind':'fedbuff','buffer':2,'max_staleness':2} eval.every=2",
        ("asynchrony={'kind':'fedbuff','buffer':2} nodes_per_round=4 algorithm=fedavg "
         "attendance.quorum=2"),
    };
    size_t counts[EVENTS] = {0};
    for (size_t i = 0; i < FM_COUNT(kinds); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, "nodes=%d rounds=%d attendance.deadline=%g %s", NODES, ROUNDS,
                        seconds_in(DEADLINE), kinds[i]);
        run_seeds(counts, 7000 + i * SEEDS_EACH, fm_buffer_text(&settings));
    }
    require_events(counts, 1U << ROUND_SKIPPED);
}

static void name_the_culprit(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, culprit, strlen(culprit));
}

static int leave(void **state)
{
    name_the_culprit(0);
    *culprit = '\0';
    return sandbox_leave(state);
}

#define seeded(test) cmocka_unit_test_setup_teardown(test, rig_enter, leave)

int main(void)
{
    /* One of the product's own assertions ends the program, and no teardown runs. */
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = name_the_culprit}, NULL);

    const struct CMUnitTest tests[] = {
        seeded(under_a_quorum_of_all_faults_change_no_result),
        seeded(under_a_quorum_of_all_faults_change_no_draw),
        seeded(a_small_quorum_merges_exactly_the_updates_that_came_in_time),
        seeded(extra_nodes_never_put_more_updates_into_a_round),
        seeded(a_skipped_round_leaves_no_trace_in_the_model),
        seeded(faults_change_nothing_that_the_parts_of_an_algorithm_remember),
        seeded(a_stale_update_counts_once_and_against_the_model_that_it_started_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
