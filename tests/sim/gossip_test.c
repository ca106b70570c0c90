/* Gossip and the relay, as whole simulations. */
#include "sim/budget.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#define GOSSIP "route=gossip "
#define RELAY "route=relay "
#define PLAIN "algorithm=fedavg train.shuffle=false "
#define STILL GOSSIP "route.start=different lr.base=0 "
#define NO_EDGES "route.topology={'kind':'edges','edges':[]} "
#define FIRST_SENDS_NAN "faulty={'kind':'nan','share':0.25} "
#define THIRD_DIVERGES "overrides=[{'nodes':[3],'train':{'lr_scale':1e6}}] "
#define TRACED "devices.trace=trace.csv attendance.deadline=10 "

enum {
    NODES = 4,
    WEIGHTS = 272, /* 4 x 64, and 4 biases with their padding */
    LETTER = WEIGHTS * sizeof(float),
};

typedef struct model {
    double weights[WEIGHTS];
} model;

/* Of node 0, the global model. */
static model meme_of(size_t run, size_t node)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_export) found = {0};
    assert_ok(fm_db_create(&db, "runs.db", FM_DB_READING, &check_error));
    assert_ok(
        fm_export_open(&found, db, (fm_export_request){run, node, .meme = node > 0}, &check_error));
    require(found.learnt.network->size == WEIGHTS);

    model m;
    for (size_t i = 0; i < WEIGHTS; i++)
        m.weights[i] = found.learnt.weights[i];
    return m;
}

static double distance(model a, model b)
{
    double squares = 0;
    for (size_t i = 0; i < WEIGHTS; i++)
        squares += pow(a.weights[i] - b.weights[i], 2);
    return sqrt(squares);
}

/* Of the memes of run 1. */
static model blend(const double shares[NODES])
{
    model sum = {0};
    for (size_t node = 1; node <= NODES; node++) {
        const model m = meme_of(1, node);
        for (size_t i = 0; i < WEIGHTS; i++)
            sum.weights[i] += shares[node - 1] * m.weights[i];
    }
    return sum;
}

#define assert_blend(run, node, ...) \
    assert_near(distance(meme_of(run, node), blend((double[NODES]){__VA_ARGS__})), 0, 1e-6)

TEST(at_rate_0_ring_line_and_star_converge_to_the_mean_of_the_first_models)
{
    static const char *const cases[] = {"ring", "line", "star", "ring algorithm=fedavg"};
    simulate(STILL NO_EDGES "rounds=1");
    assert_true(distance(meme_of(1, 1), meme_of(1, 2)) > 1);

    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, STILL "rounds=75 eval.every=75 route.topology=%s", cases[i]);
        simulate(fm_buffer_text(&settings));
        for (size_t node = 0; node <= NODES; node++)
            assert_blend(i + 2, node, 0.25, 0.25, 0.25, 0.25);
    }
    assert_rows("SELECT count(*) FROM rounds WHERE round = 75 AND distance < 1e-6", "4");
}

/* Node 1 hangs on node 2, which forms a triangle with 3 and 4. */
#define KITE "route.topology={'kind':'edges','edges':[[1,2],[2,3],[2,4],[3,4]]} "

TEST(weights_and_distance_are_as_worked_by_hand)
{
    simulate(STILL NO_EDGES "rounds=1");
    simulate(STILL KITE "rounds=1");
    assert_blend(2, 1, 3.0 / 4, 1.0 / 4, 0, 0);
    assert_blend(2, 2, 1.0 / 4, 1.0 / 4, 1.0 / 4, 1.0 / 4);
    assert_blend(2, 3, 0, 1.0 / 4, 5.0 / 12, 1.0 / 3);
    assert_blend(2, 4, 0, 1.0 / 4, 1.0 / 3, 5.0 / 12);

    static const size_t edges[][2] = {{1, 2}, {2, 3}, {2, 4}, {3, 4}};
    double squares = 0;
    for (size_t i = 0; i < FM_COUNT(edges); i++)
        squares += pow(distance(meme_of(1, edges[i][0]), meme_of(1, edges[i][1])), 2);
    assert_near(query_number("SELECT distance FROM rounds WHERE run_id = 2"), sqrt(squares / 4),
                1e-9);
    assert_rows("SELECT distance IS NULL, bytes_peer FROM rounds", "1|0 0|8704");
}

TEST(the_weight_of_an_absent_or_unsound_neighbour_stays_with_the_node)
{
    write_text("trace.csv", "node,online\n4,0\n");
    simulate(STILL NO_EDGES "rounds=1");
    simulate(STILL KITE TRACED FIRST_SENDS_NAN "rounds=1");
    assert_blend(2, 1, 3.0 / 4, 1.0 / 4, 0, 0);
    assert_blend(2, 2, 0, 3.0 / 4, 1.0 / 4, 0);
    assert_blend(2, 3, 0, 1.0 / 4, 3.0 / 4, 0);
    assert_rows("SELECT node, tensor, reason FROM rejections",
                "1|1.weight|not finite: left out by node 2 "
                "4|NULL|absent: left out by node 2 and 1 more");

    simulate(GOSSIP "rounds=1 faulty={'kind':'noise','share':0.25,'scale':1e5}");
    assert_rows("SELECT node, reason FROM rejections WHERE run_id = 3",
                "1|out of range: left out by node 2 and 1 more");
    simulate(GOSSIP "nodes_per_round=2");
    assert_rows("SELECT count(*) FROM rejections WHERE run_id = 4", "0");
}

TEST(a_node_whose_training_fails_mixes_the_meme_that_it_had)
{
    simulate(PLAIN GOSSIP "overrides=[{'nodes':[3],'train':{'lr_scale':0}}]");
    simulate(PLAIN GOSSIP THIRD_DIVERGES);
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
    assert_rows("SELECT round, node FROM rejections", "1|3 2|3 3|3");
    assert_failed(simulate_with((fm_sim_options){0}, PLAIN GOSSIP "train.lr_scale=1e6"),
                  "diverged");
}

TEST(on_the_complete_graph_it_is_the_plain_mean_of_an_aggregator)
{
    static const char *const algorithms[] = {"fedavg", "fml", "fedprox"};
    for (size_t i = 0; i < FM_COUNT(algorithms); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, "data.partition=quantity algorithm=%s ", algorithms[i]);
        fm_buffer_print(&settings, "merge={'kind':'mean','weights':'equal'} ");
        simulate(fm_buffer_text(&settings));
        fm_buffer_print(&settings, "merge=mean " GOSSIP "route.topology=complete");
        simulate(fm_buffer_text(&settings));

        for (size_t node = 0; node <= NODES; node++)
            assert_near(distance(meme_of(2 * i + 2, node), meme_of(2 * i + 1, 0)), 0, 2e-6);
    }
    assert_true(distance(meme_of(1, 0), meme_of(3, 0)) > 0.01);
}

TEST(no_model_counts_as_going_through_the_aggregator)
{
    simulate(PLAIN GOSSIP);
    simulate(PLAIN RELAY);
    assert_true(query_number("SELECT max(max(bytes_up, bytes_down)) FROM rounds") < 3 * LETTER);
    assert_rows("SELECT bytes_peer / 1088.0 FROM rounds", "8.0 8.0 8.0 3.0 4.0 4.0");
    assert_rows("SELECT DISTINCT model FROM metrics WHERE split = 'holdout' ORDER BY 1",
                "local meme");
}

TEST(virtual_time_follows_the_busiest_link_and_in_a_relay_all_turns)
{
    /* At 1,088 bytes a second, the hub fetches 3 memes and is asked for 3. */
    simulate(PLAIN GOSSIP "route.topology=star rounds=1 devices.bandwidth=0.008704");
    simulate(PLAIN GOSSIP "rounds=1 devices.bandwidth=0.008704");

    /* 18 rows of 2 * 2 * 256 FLOP at 1,000 a second, 4 times over. */
    simulate(PLAIN RELAY "rounds=1 devices.speed=1e-6");
    assert_rows("SELECT round(virtual_seconds, 6) FROM rounds", "6.0 4.0 73.728");
}

/* Without momentum, and with batches that end where a node's rows do. */
#define STEPWISE PLAIN "train.optimizer=sgd train.optimizer.momentum=0 data.holdout=0 "

TEST(a_relay_of_plain_sgd_is_one_node_with_all_rows)
{
    simulate(STEPWISE "nodes=1");
    simulate(STEPWISE RELAY);
    simulate(STEPWISE RELAY "route.order=shuffled");
    assert_near(distance(meme_of(2, 0), meme_of(1, 0)), 0, 1e-6);
    assert_true(distance(meme_of(2, 0), meme_of(2, 4)) == 0);
    assert_true(distance(meme_of(3, 0), meme_of(1, 0)) > 1e-3);
}

TEST(a_relay_passes_over_a_node_that_is_absent_fails_or_spoils_the_meme)
{
    simulate(PLAIN RELAY "overrides=[{'nodes':[1,3,4],'train':{'lr_scale':0}}]");
    write_text("trace.csv", "node,latency\n4,100\n");
    simulate(PLAIN RELAY TRACED FIRST_SENDS_NAN THIRD_DIVERGES);

    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
    assert_rows("SELECT node, substr(reason, 1, 10) FROM rejections WHERE round = 2",
                "1|not finite 3|out of ran 4|late: no a");
}

TEST(a_relay_goes_back_a_node_if_the_last_one_has_lost_the_meme)
{
    simulate(PLAIN RELAY "overrides=[{'nodes':[4],'train':{'lr_scale':0}}]");
    simulate(PLAIN RELAY "overrides=[{'nodes':[4],'train':{'lr_scale':0}}] rounds=2");

    /* Boxes are numbered after the nodes, by their writers. */
    query("DELETE FROM state WHERE run_id = 2 AND node = (SELECT max(node) FROM state)");
    assert_ok(simulate_with((fm_sim_options){.run.resume = 2}, "rounds=3"));
    assert_rows("SELECT round, node, reason FROM rejections", "3|4|absent: left out by node 1");
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
}

TEST(a_relay_has_its_quorum_over_the_whole_round)
{
    write_text("trace.csv", "node,latency\n1,100\n4,100\n");
    simulate(RELAY TRACED "attendance.quorum=2");
    assert_rows("SELECT participants FROM rounds", "2 2 2");
    assert_failed(simulate_with((fm_sim_options){0}, RELAY TRACED "attendance.quorum=3"), "quorum");
    assert_failed(simulate_with((fm_sim_options){0}, PLAIN RELAY "train.lr_scale=1e6"), "diverged");

    /* The first turn does not speak for the others. */
    assert_failed(
        simulate_with((fm_sim_options){0}, PLAIN RELAY
                      "attendance.quorum=all overrides=[{'nodes':[1],'train':{'lr_scale':1e6}}]"),
        "for a quorum");
}

TEST(a_last_round_that_is_skipped_still_measures_what_the_nodes_have)
{
    static const char *const routes[] = {GOSSIP, RELAY};
    for (size_t i = 0; i < FM_COUNT(routes); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings,
                        "%s" PLAIN THIRD_DIVERGES
                        "attendance={'quorum':4,'if_short':'skip'} eval.every=100",
                        routes[i]);
        simulate(settings.data);
        fm_buffer_print(&settings, " lr.base=0 attendance.quorum=1");
        simulate(settings.data);
        assert_true(distance(meme_of(2 * i + 1, 0), meme_of(2 * i + 2, 0)) > 1e-3);
    }
    assert_rows("SELECT sum(participants) FROM rounds WHERE run_id IN (1, 3)", "0");
}

TEST(what_needs_an_aggregator_is_refused)
{
    static const char *const cases[][2] = {
        {GOSSIP "algorithm=scaffold", "correct each merge"},
        {RELAY "algorithm=fednova", "correct each merge"},
        {GOSSIP "algorithm=local", "no memes to pass on"},
        {RELAY "algorithm=centralized", "no memes to pass on"},
        {GOSSIP "merge=median", "merge is about"},
        {RELAY "server_optimizer=adam", "server_optimizer is about"},
        {GOSSIP "privacy={'clip':1,'noise':1}", "privacy is about"},
        {GOSSIP "asynchrony=fedbuff", "asynchrony is about"},
        {GOSSIP "codec=int8", "none in common"},
        {RELAY "nodes_per_round=2 attendance.extra=1", "one after another"},
        {STILL "init=small.json", "cannot be different"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *experiment = NULL;
        assert_refused(load_experiment(&experiment, cases[i][0]), cases[i][1]);
    }
}

TEST(the_budget_counts_each_nodes_meme_and_letter)
{
    word_list words;
    FM_OWNED(fm_sim) *sim = NULL;
    const fm_sim_options options = {
        .run = {"small.json", .assignments = split_words(&words, PLAIN GOSSIP), .db = "runs.db"}};
    assert_ok(fm_sim_prepare(&sim, &options, &check_error));
    assert_int_equal(fm_budget_of(fm_sim_plan_of(sim)).state, NODES * 2 * LETTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(at_rate_0_ring_line_and_star_converge_to_the_mean_of_the_first_models),
        rigged(weights_and_distance_are_as_worked_by_hand),
        rigged(the_weight_of_an_absent_or_unsound_neighbour_stays_with_the_node),
        rigged(a_node_whose_training_fails_mixes_the_meme_that_it_had),
        rigged(on_the_complete_graph_it_is_the_plain_mean_of_an_aggregator),
        rigged(no_model_counts_as_going_through_the_aggregator),
        rigged(virtual_time_follows_the_busiest_link_and_in_a_relay_all_turns),
        rigged(a_relay_of_plain_sgd_is_one_node_with_all_rows),
        rigged(a_relay_passes_over_a_node_that_is_absent_fails_or_spoils_the_meme),
        rigged(a_relay_goes_back_a_node_if_the_last_one_has_lost_the_meme),
        rigged(a_relay_has_its_quorum_over_the_whole_round),
        rigged(a_last_round_that_is_skipped_still_measures_what_the_nodes_have),
        rigged(what_needs_an_aggregator_is_refused),
        rigged(the_budget_counts_each_nodes_meme_and_letter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
