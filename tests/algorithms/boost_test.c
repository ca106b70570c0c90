/* What the halves of boost make of answers that were tampered with, or summed on their way. */
#include "algorithms/boost/question.h"
#include "base/bits.h"
#include "tests/support/orchard.h"

/* Changes an update that has more than its head. */
typedef void tamperer(fm_buffer *update);

/* Plays a round in which node 1's first answer to a task of that kind is tampered with. */
static const fm_round_report *play_round(rig *r, size_t kind, tamperer *tamper)
{
    FM_OWNED(fm_buffer) copy = {0};
    const fm_round_report *report;
    while (!(report = rig_advance(r))) {
        for (fm_message task;
             fm_aggregator_take_task(&task, r->aggregator, (fm_node_range){1, 4});) {
            fm_message update = rig_perform(r, task);
            if (task.to == 1 && task.task == kind && copy.size == 0) {
                assert_ok(fm_buffer_assign(&copy, update.payload, &check_error));
                tamper(&copy);
                update.payload = fm_buffer_bytes(&copy);
            }
            rig_deliver(r, update);
        }
    }
    return report;
}

static void assert_rejected(const char *settings, size_t kind, tamperer *tamper)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, settings);
    const fm_round_report *report = play_round(&r, kind, tamper);
    assert_int_equal(report->participants, 3);
    assert_int_equal(report->rejection_count, 1);
    assert_contains(report->rejections->reason, "misshapen");
}

static void cut_short(fm_buffer *update)
{
    update->size--;
}

/* The next round has the same grove, and so would ask for the same root but for its bag. */
TEST(a_round_that_is_skipped_at_a_root_leaves_nothing_of_its_bag_on_the_nodes)
{
    static const char *const learners[] = {"voting", "feature"};
    static const size_t kinds[] = {FM_ASK_VOTES, FM_ASK_PROPOSALS};

    for (size_t i = 0; i < FM_COUNT(learners); i++) {
        fm_digest digests[2];
        for (size_t forgets = 0; forgets < 2; forgets++) {
            FM_OWNED(rig) r = {0};
            FM_OWNED(fm_buffer) settings = {0};
            fm_buffer_print(&settings,
                            "algorithm.learner=%s model.subsample=0.5 model.subsample_freq=1 "
                            "attendance={'quorum':4,'if_short':'skip'}",
                            learners[i]);
            rig_open(&r, settings.data);
            rig_finish_round(&r);
            assert_int_equal(play_round(&r, kinds[i], cut_short)->participants, 0);

            for (size_t node = 1; forgets && node <= 4; node++)
                fm_state_cleanup(&r.states[node]);
            assert_int_equal(rig_finish_round(&r)->participants, 4);
            digests[forgets] = rig_hash(&r);
        }
        assert_string_equal(digests[0].hex, digests[1].hex);
    }
}

/* The columns of fruit.csv that these tests use, and how many it has. */
enum {
    SUN = 0,
    SOIL = 3,
    COLUMNS = 6,
};

/* Makes it an answer for the bins that has one value, in one column. */
static void claim_value(fm_buffer *update, size_t column, float value)
{
    const uint32_t bits = fm_float_to_bits(value);
    const uint32_t key = signbit(value) ? ~bits : bits | 1U << 31;

    update->size = 1;
    for (size_t i = 0; i < COLUMNS; i++) {
        const uint32_t words[] = {0, i == column, key, key, 100};
        fm_buffer_append(update, words, i == column ? sizeof words : 2 * sizeof *words);
    }
}

static void claim_the_last_category(fm_buffer *update)
{
    claim_value(update, SOIL, 5);
}

static void claim_one_category_more(fm_buffer *update)
{
    claim_value(update, SOIL, 6);
}

static void claim_a_negative_category(fm_buffer *update)
{
    claim_value(update, SOIL, -1);
}

static void claim_half_a_category(fm_buffer *update)
{
    claim_value(update, SOIL, 0.5F);
}

static void claim_a_second_zero(fm_buffer *update)
{
    claim_value(update, SUN, -0.0F);
}

TEST(a_value_that_its_column_cannot_have_gets_no_bin)
{
    assert_rejected("", FM_ASK_SKETCH, claim_one_category_more);
    assert_rejected("", FM_ASK_SKETCH, claim_a_negative_category);
    assert_rejected("", FM_ASK_SKETCH, claim_half_a_category);
    assert_rejected("", FM_ASK_SKETCH, claim_a_second_zero);

    FM_OWNED(rig) r = {0};
    rig_open(&r, "");
    assert_int_equal(play_round(&r, FM_ASK_SKETCH, claim_the_last_category)->rejection_count, 0);
}

static fm_finding finding_in(const fm_buffer *update)
{
    fm_finding finding;
    memcpy(&finding, (const char *)update->data + 1, sizeof finding);
    require(finding.best[0].gain > 0);
    return finding;
}

static void claim_finding(fm_buffer *update, fm_finding finding)
{
    update->size = 1;
    FM_PUT(update, finding);
}

static void claim_endless_gain(fm_buffer *update)
{
    fm_finding finding = finding_in(update);
    finding.best[0].gain = INFINITY;
    claim_finding(update, finding);
}

static void claim_endless_penalty(fm_buffer *update)
{
    fm_finding finding = finding_in(update);
    finding.best[0].l2 = INFINITY;
    claim_finding(update, finding);
}

static void claim_no_rows_on_the_left(fm_buffer *update)
{
    fm_finding finding = finding_in(update);
    finding.best[0].left = (fm_sum){0};
    claim_finding(update, finding);
}

static void claim_more_rows_on_the_left_than_in_all(fm_buffer *update)
{
    fm_finding finding = finding_in(update);
    finding.best[0].left += finding.totals[0];
    claim_finding(update, finding);
}

TEST(a_split_that_no_search_could_have_found_is_not_made)
{
    static tamperer *const claims[] = {claim_endless_gain, claim_endless_penalty,
                                       claim_no_rows_on_the_left,
                                       claim_more_rows_on_the_left_than_in_all};
    for (size_t i = 0; i < FM_COUNT(claims); i++)
        assert_rejected("algorithm.learner=feature", FM_ASK_PROPOSALS, claims[i]);
}

/* Serves nodes 2 to 4 as a rank does. Returns how many of their updates were summed. */
static size_t serve_as_one_host(rig *r, void *subtotal)
{
    const fm_summing *summing = &fm_histogram_summing;
    assert_ok(
        summing->start(subtotal, fm_aggregator_terms(r->aggregator), (fm_bytes){0}, &check_error));

    size_t summed = 0;
    for (fm_message task; fm_aggregator_take_task(&task, r->aggregator, (fm_node_range){2, 3});) {
        fm_message update = rig_perform(r, task);
        const size_t whole = update.payload.size;
        summing->add(subtotal, (fm_member){.node = task.to}, &update.payload);
        update.summed = whole - update.payload.size;
        summed += update.summed > 0;
        rig_deliver(r, update);
    }

    FM_OWNED(fm_buffer) sum = {0};
    summing->take(subtotal, &sum);
    fm_aggregator_absorb(r->aggregator, fm_buffer_bytes(&sum));
    return summed;
}

TEST(a_hosts_subtotals_give_the_same_trees_also_when_a_node_of_it_is_behind)
{
    FM_OWNED(rig) plain = {0};
    FM_OWNED(rig) r = {0};
    rig_open(&plain, "");
    rig_open(&r, "");
    rig_finish_round(&plain);

    void *subtotal;
    assert_ok(fm_histogram_summing.create(&subtotal, r.setup, &check_error));
    for (size_t splits = 0; !rig_advance(&r); rig_serve(&r, (fm_node_range){1, 4})) {
        if (fm_aggregator_terms(r.aggregator).size == 0)
            continue;

        /* In the exchange after that, node 3 alone is asked again. */
        if (++splits == 2)
            fm_state_cleanup(&r.states[3]);
        assert_int_equal(serve_as_one_host(&r, subtotal), splits == 2 ? 2 : splits == 3 ? 1 : 3);
    }
    fm_histogram_summing.destroy(subtotal);
    assert_string_equal(rig_hash(&r).hex, rig_hash(&plain).hex);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        wooded(a_round_that_is_skipped_at_a_root_leaves_nothing_of_its_bag_on_the_nodes),
        wooded(a_value_that_its_column_cannot_have_gets_no_bin),
        wooded(a_split_that_no_search_could_have_found_is_not_made),
        wooded(a_hosts_subtotals_give_the_same_trees_also_when_a_node_of_it_is_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
