/* Differential privacy: the accountant, the mechanism, and when its result is let out. */
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>

#define PRIVATE "privacy={'clip':1,'noise':4} "
#define HALF_DRAWN PRIVATE "nodes_per_round=2 "

/* 34,504 parameters, in several spans. */
#define WIDE "model={'layers':['flatten',{'kind':'dense','out':500},'dense']} "

static const fm_node_range ALL_NODES = {1, RIG_MOST_NODES};

/* After each round of HALF_DRAWN, from the binomial sum below in mpmath, at 50 digits. */
static const double SPENT[] = {
    0,
    0.6055476330117093,
    0.8322154076907868,
    1.0085347432299794,
    1.1594621429741605,
    1.2933868841147556,
};

static double epsilon_of(double chance, double noise, double delta, size_t rounds)
{
    const fm_accountant accountant =
        fm_accountant_of(&(fm_privacy){.noise = noise, .delta = delta}, chance);
    return fm_accountant_epsilon(&accountant, rounds);
}

/* From Opacus's accountants_test.py, and TensorFlow Privacy's compute_dp_sgd_privacy_test.py. */
TEST(epsilon_is_what_opacus_and_tensorflow_privacy_find)
{
    assert_near(epsilon_of(0.04, 1.5, 1e-5, 2250), 7.32911117143, 1e-9);
    assert_near(epsilon_of(150.0 / 60000, 1.3, 1e-5, 6000), 0.7242234026109595, 1e-9);
    assert_near(epsilon_of(100.0 / 100000, 1, 1e-7, 30000), 1.4154988495444845, 1e-9);
}

/* At a whole order the divergence is a finite sum (Mironov et al., arXiv 1908.10530). */
static double binomial_divergence(int order, double chance, double noise)
{
    double total = -INFINITY;
    for (int k = 0; k <= order; k++) {
        const double term = lgamma(order + 1) - lgamma(k + 1) - lgamma(order - k + 1) +
                            k * log(chance) + (order - k) * log1p(-chance) +
                            (k * k - k) / (2 * noise * noise);
        total = fmax(total, term) + log1p(exp(-fabs(total - term)));
    }
    return total / (order - 1);
}

TEST(the_divergence_is_the_binomial_sum_to_the_ends_of_the_ranges)
{
    static const int orders[] = {2, 11, 63, 724};
    static const double chances[] = {1e-9, 1e-3, 0.5, 1 - 1e-9};
    static const double noises[] = {0.1, 0.5, 1, 8, 1000};
    for (const int *order = orders; order < orders + FM_COUNT(orders); order++) {
        for (size_t i = 0; i < FM_COUNT(chances); i++) {
            for (size_t j = 0; j < FM_COUNT(noises); j++) {
                const double wanted = binomial_divergence(*order, chances[i], noises[j]);
                assert_near(fm_privacy_divergence(*order, chances[i], noises[j]), wanted,
                            1e-9 * wanted + 1e-14);
            }
        }
    }
}

TEST(between_whole_orders_the_divergence_is_the_integral_that_mpmath_finds)
{
    assert_near(fm_privacy_divergence(1.1, 0.01, 0.1), 9.29367753970507, 1e-11);
    assert_near(fm_privacy_divergence(1.5, 0.5, 0.5), 1.4955908496766, 1e-11);
    assert_near(fm_privacy_divergence(2.5, 0.04, 1.5), 0.0011328034664701, 1e-13);
    assert_near(fm_privacy_divergence(10.9, 0.9, 1), 5.3340031463795, 1e-11);
    assert_near(fm_privacy_divergence(2.5, 1, 2), 2.5 / 8, 0);
}

TEST(a_round_never_costs_nothing_nor_everything)
{
    assert_near(epsilon_of(0.5, 1, 1e-5, 0), 0, 0);
    assert_true(epsilon_of(1e-9, 1000, 0.999, 1) > 0);
    assert_true(isfinite(epsilon_of(1 - 1e-9, 0.1, 1e-100, 1000000000)));
}

static fm_bytes model_of(const rig *r)
{
    return fm_state_read(&r->states[0], FM_STATE_MODEL);
}

/* The seed gives both the same noise, so the models differ by node 1's part alone. */
static double influence_of(float change)
{
    static float meme[272];
    FM_OWNED(rig) moved = {0};
    FM_OWNED(rig) still = {0};
    rig *const rigs[] = {&moved, &still};
    for (size_t i = 0; i < FM_COUNT(rigs); i++) {
        rig_open(rigs[i], "algorithm=fedavg data.partition=dirichlet privacy={'clip':5,'noise':1}");
        require(!rig_advance(rigs[i]));

        fm_message update = rig_perform(rigs[i], rig_take(rigs[i], 1));
        memcpy(meme, model_of(rigs[i]).data, sizeof meme);
        for (size_t at = 0; rigs[i] == &moved && at < 100; at++)
            meme[at] += change / 10;
        update.payload = (fm_bytes){meme, sizeof meme};
        rig_deliver(rigs[i], update);
        rig_finish_round(rigs[i]);
    }
    return sqrt(
        fm_sharing_gap(&moved.setup->sharing, model_of(&moved).data, model_of(&still).data));
}

TEST(no_node_moves_the_sum_by_more_than_the_clip_whatever_its_rows)
{
    assert_near(influence_of(2), 2.0 / 4, 1e-5);
    assert_near(influence_of(3000), 5.0 / 4, 1e-5);
    assert_near(influence_of(1e9F), 0, 0);
    assert_near(influence_of(NAN), 0, 0);
}

/* Goes past the seal, as a caller does once it has committed. */
static const fm_round_report *finish_round(rig *r)
{
    const fm_round_report *report;
    while (!(report = rig_advance(r)))
        require(rig_serve(r, ALL_NODES) > 0 || fm_aggregator_is_sealing(r->aggregator));
    return report;
}

/* Six deviations of each estimate, as the system's generator has no seed. */
static void assert_standard_normal(const double *values, size_t count)
{
    double moments[3] = {0};
    for (size_t i = 0; i < count; i++) {
        moments[0] += values[i] / (double)count;
        moments[1] += pow(values[i], 2) / (double)count;
        moments[2] += pow(values[i], 4) / (double)count;
    }
    assert_near(moments[0], 0, 6 * sqrt(1.0 / (double)count));
    assert_near(moments[1], 1, 6 * sqrt(2.0 / (double)count));
    assert_near(moments[2], 3, 6 * sqrt(96.0 / (double)count));
}

static void assert_noise_of_its_size(bool is_deployed)
{
    enum {
        WEIGHTS = 64 * 500
    };
    static double noise[WEIGHTS];
    static double sum[WEIGHTS];
    static float before[WEIGHTS];

    FM_OWNED(rig) r = {.is_deployed = is_deployed};
    rig_open(&r, WIDE "algorithm=fedavg nodes=8 nodes_per_round=2 rounds=4 train.lr_scale=0 "
                      "privacy={'clip':0.5,'noise':3}");
    memset(sum, 0, sizeof sum);
    for (size_t round = 1; round <= 4; round++) {
        memcpy(before, model_of(&r).data, sizeof before);
        finish_round(&r);
        for (size_t i = 0; i < WEIGHTS; i++) {
            noise[i] = (((const float *)model_of(&r).data)[i] - before[i]) / (0.5 * 3 / 2);
            sum[i] += noise[i] / 2;
        }
        assert_standard_normal(noise, WEIGHTS);
    }

    /* Noise that came again, in another round or another span, would not add up like this. */
    assert_standard_normal(sum, WEIGHTS);
    for (size_t i = 0; i < FM_SPAN_FLOATS; i++)
        noise[i] = (noise[i] + noise[i + FM_SPAN_FLOATS]) / sqrt(2);
    assert_standard_normal(noise, FM_SPAN_FLOATS);
}

TEST(the_noise_is_sized_for_the_nodes_expected_however_many_came)
{
    assert_noise_of_its_size(false);
    assert_noise_of_its_size(true);
}

static size_t one_row(const void *context, size_t node)
{
    (void)context;
    (void)node;
    return 1;
}

TEST(each_node_is_drawn_by_a_coin_of_its_own)
{
    static const double TOSSES = 40000;
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_buffer) members = {0};
    assert_ok(load_experiment(&experiment, ""));

    double counts[16] = {0};
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    for (size_t toss = 0; toss < (size_t)TOSSES; toss++) {
        assert_ok(fm_roster_toss(&members, &(fm_roster){.rows = one_row}, experiment, &random, 0.25,
                                 0, &check_error));
        size_t set = 0;
        for (size_t i = 0; i < members.size / sizeof(fm_member); i++)
            set += (size_t)1 << (((const fm_member *)members.data)[i].node - 1);
        counts[set]++;
    }

    for (unsigned set = 0; set < 16; set++) {
        const int drawn = __builtin_popcount(set);
        const double wanted = TOSSES * pow(0.25, drawn) * pow(0.75, 4 - drawn);
        assert_near(counts[set], wanted, 4 * sqrt(wanted));
    }
}

TEST(an_empty_round_is_noised_and_paid_for_like_any_other)
{
    simulate(PRIVATE "nodes_per_round=1 rounds=60");
    assert_rows("SELECT min(participants), max(participants) > 2 FROM rounds", "0|1");
    assert_near(query_number("SELECT sum(participants) FROM rounds"), 60, 20);
    assert_rows("SELECT count(DISTINCT epsilon) FROM rounds", "60");
    assert_rows("SELECT count(DISTINCT loss) FROM metrics WHERE node = 0", "60");
}

TEST(a_rejected_node_that_is_drawn_alone_does_not_end_the_run)
{
    simulate(PRIVATE "nodes_per_round=1 rounds=30 faulty={'kind':'nan','share':0.25}");
    assert_true(query_number("SELECT count(*) FROM rounds JOIN rejections USING (round) "
                             "WHERE participants = 0") > 0);
}

static void assert_spent(size_t run, size_t rounds)
{
    assert_near(query_number("SELECT count(*) FROM rounds WHERE run_id = %zu", run), (double)rounds,
                0);
    assert_near(query_number("SELECT epsilon FROM runs WHERE id = %zu", run), SPENT[rounds], 1e-12);
    for (size_t round = 1; round <= rounds; round++)
        assert_near(query_number("SELECT epsilon FROM rounds WHERE run_id = %zu AND round = %zu",
                                 run, round),
                    SPENT[round], 1e-12);
}

TEST(each_round_records_the_epsilon_spent_so_far)
{
    simulate(HALF_DRAWN "rounds=5");
    assert_spent(1, 5);
    simulate("");
    assert_rows("SELECT count(epsilon) FROM rounds WHERE run_id = 2", "0");
}

TEST(a_budget_ends_a_run_and_no_extension_gets_past_it)
{
    const fm_sim_options second = {.run.resume = 2};
    simulate(HALF_DRAWN "privacy.budget=1.2 rounds=100");
    assert_spent(1, 4);

    simulate(HALF_DRAWN "privacy.budget=1.2 rounds=2");
    assert_ok(simulate_with(second, "rounds=100"));
    assert_same_runs(1, 2);
    assert_ok(simulate_with(second, "rounds=200"));
    assert_refused(simulate_with(second, "rounds=200 privacy.budget=9"), "not privacy");
    assert_same_runs(1, 2);
}

TEST(settings_that_would_void_the_guarantee_are_refused)
{
    static const char *const cases[][2] = {
        {"privacy.clip=1", "needs both `clip` and `noise`"},
        {"privacy.budget=1", "needs both `clip` and `noise`"},
        {HALF_DRAWN "privacy.budget=0.6", "first round alone spends an epsilon of 0.606"},
        {PRIVATE "merge=median", "all nodes count equally"},
        {PRIVATE "merge={'kind':'mean','weights':'rows'}", "all nodes count equally"},
        {PRIVATE "algorithm=scaffold", "privacy: under scaffold nodes send more"},
        {PRIVATE "algorithm=fednova", "privacy: under fednova nodes send more"},
        {PRIVATE "algorithm=local", "privacy: under local"},
        {PRIVATE "algorithm=centralized", "privacy: under centralized"},
        {HALF_DRAWN "attendance.extra=1", "must not depend on other nodes"},
        {PRIVATE "attendance.if_short=skip", "must not depend on other nodes"},
        {PRIVATE "lr.decay={'kind':'plateau','on':'holdout'}", "does not cover holdout scores"},
        {PRIVATE "model={'layers':['flatten','batchnorm','dense']}", "statistics of batchnorm"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(simulate_with((fm_sim_options){0}, cases[i][0]), cases[i][1]);
}

/* Who trains in each of 8 rounds among 8 nodes, as bits. */
static uint64_t sample_of(bool is_deployed)
{
    FM_OWNED(rig) r = {.is_deployed = is_deployed};
    rig_open(&r, PRIVATE "algorithm=fedavg nodes=8 nodes_per_round=4 rounds=8");

    uint64_t bits = 0;
    for (size_t round = 0; round < 8; round++) {
        const fm_round_report *report = finish_round(&r);
        for (const fm_metric *m = report->metrics; m < report->metrics + report->metric_count; m++)
            if (m->score.split == FM_TRAIN)
                bits |= (uint64_t)1 << (8 * round + m->node - 1);
    }
    return bits;
}

static fm_digest model_of_all_nodes(bool is_deployed)
{
    FM_OWNED(rig) r = {.is_deployed = is_deployed};
    rig_open(&r, PRIVATE);
    finish_round(&r);
    return rig_hash(&r);
}

TEST(with_secrets_the_seed_decides_neither_the_sample_nor_the_noise)
{
    assert_int_equal(sample_of(false), sample_of(false));
    assert_int_not_equal(sample_of(true), sample_of(true));
    assert_string_equal(model_of_all_nodes(false).hex, model_of_all_nodes(false).hex);
    assert_string_not_equal(model_of_all_nodes(true).hex, model_of_all_nodes(true).hex);
}

/* With nothing but what a checkpoint would hold. */
static void restart_from(rig *restarted, rig *r, const char *settings)
{
    assert_ok(fm_aggregator_save(r->aggregator, &check_error));
    for (size_t node = 0; node < FM_COUNT(r->states); node++) {
        const fm_state *from = &r->states[node];
        for (const fm_state_part *part = from->parts; part < from->parts + from->count; part++)
            assert_ok(fm_buffer_assign(fm_state_edit(&restarted->states[node], part->name),
                                       fm_buffer_bytes(&part->contents), &check_error));
    }
    rig_open(restarted, settings);
}

static void assert_same_reports(const fm_round_report *got, const fm_round_report *wanted)
{
    assert_int_equal(got->round, wanted->round);
    assert_int_equal(got->participants, wanted->participants);
    assert_int_equal(got->bytes_up, wanted->bytes_up);
    assert_int_equal(got->bytes_down, wanted->bytes_down);
    assert_near(got->epsilon, wanted->epsilon, 0);

    require(got->rejection_count == 1 && wanted->rejection_count == 1);
    assert_string_equal(got->rejections[0].reason, wanted->rejections[0].reason);
    require(got->metric_count == wanted->metric_count);
    for (size_t i = 0; i < got->metric_count; i++) {
        assert_int_equal(got->metrics[i].node, wanted->metrics[i].node);
        assert_near(got->metrics[i].score.loss, wanted->metrics[i].score.loss, 0);
    }
}

TEST(a_secret_draw_waits_for_its_commit_and_a_restart_from_there_does_not_draw_again)
{
    static const char SETTINGS[] = PRIVATE "algorithm=fedavg server_optimizer=adam rounds=2 "
                                           "finetune.epochs=1 faulty={'kind':'nan','share':0.25}";
    FM_OWNED(rig) r = {.is_deployed = true};
    rig_open(&r, SETTINGS);

    for (size_t round = 1; round <= 2; round++) {
        const fm_digest before = rig_hash(&r);
        require(!rig_advance(&r) && rig_serve(&r, ALL_NODES) == 4);
        assert_false(fm_aggregator_is_sealing(r.aggregator));
        assert_string_equal(rig_hash(&r).hex, before.hex);

        fm_message task;
        assert_null(rig_advance(&r));
        const fm_digest noised = rig_hash(&r);
        assert_string_not_equal(noised.hex, before.hex);
        assert_true(fm_aggregator_is_sealing(r.aggregator));
        assert_near(fm_aggregator_epsilon(r.aggregator), epsilon_of(1, 4, 1e-5, round), 0);
        assert_int_equal(rig_serve(&r, ALL_NODES), 0);
        assert_false(fm_aggregator_task_of(&task, r.aggregator, 2));

        FM_OWNED(rig) restarted = {.is_deployed = true};
        restart_from(&restarted, &r, SETTINGS);
        assert_int_equal(fm_aggregator_finished_rounds(restarted.aggregator), round - 1);
        assert_same_reports(finish_round(&restarted), finish_round(&r));
        assert_string_equal(rig_hash(&restarted).hex, noised.hex);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(epsilon_is_what_opacus_and_tensorflow_privacy_find),
        rigged(the_divergence_is_the_binomial_sum_to_the_ends_of_the_ranges),
        rigged(between_whole_orders_the_divergence_is_the_integral_that_mpmath_finds),
        rigged(a_round_never_costs_nothing_nor_everything),
        rigged(no_node_moves_the_sum_by_more_than_the_clip_whatever_its_rows),
        rigged(the_noise_is_sized_for_the_nodes_expected_however_many_came),
        rigged(each_node_is_drawn_by_a_coin_of_its_own),
        rigged(an_empty_round_is_noised_and_paid_for_like_any_other),
        rigged(a_rejected_node_that_is_drawn_alone_does_not_end_the_run),
        rigged(each_round_records_the_epsilon_spent_so_far),
        rigged(a_budget_ends_a_run_and_no_extension_gets_past_it),
        rigged(settings_that_would_void_the_guarantee_are_refused),
        rigged(with_secrets_the_seed_decides_neither_the_sample_nor_the_noise),
        rigged(a_secret_draw_waits_for_its_commit_and_a_restart_from_there_does_not_draw_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
