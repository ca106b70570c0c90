/* Rounds whose nodes are late, away or wrong, on a clock that is moved by hand. */
#include "tests/support/rig.h"

/* Rounds have no evaluation unless a test gives the nodes a holdout. */
static void open_rig(rig *r, const char *settings)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "attendance.deadline=10 data.holdout=0 %s", settings);
    r->has_strangers = true;
    rig_open(r, fm_buffer_text(&all));
}

static void open_round(rig *r, const char *settings)
{
    open_rig(r, settings);
    assert_null(rig_advance(r));
}

static void answer(rig *r, size_t node, float value)
{
    rig_deliver(r, rig_update_of(r, node, value));
}

static bool has_task(rig *r, size_t node)
{
    fm_message task;
    return fm_aggregator_task_of(&task, r->aggregator, node);
}

static void assert_rejections(const fm_round_report *report, const char *wanted)
{
    FM_OWNED(fm_buffer) text = {0};
    require(report);
    for (size_t i = 0; i < report->rejection_count; i++)
        fm_buffer_print(&text, "%s%zu %s", i > 0 ? "; " : "", report->rejections[i].node,
                        report->rejections[i].reason);
    assert_string_equal(fm_buffer_text(&text), wanted);
}

static fm_status wait_in_vain(rig *r, double seconds)
{
    const fm_round_report *report;
    return fm_aggregator_advance(&report, r->aggregator, seconds, &check_error);
}

TEST(a_round_waits_until_its_deadline_and_then_merges_what_came)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=3");
    answer(&r, 1, 1);
    answer(&r, 3, 4);
    const fm_message late = rig_update_of(&r, 2, 100);
    assert_null(rig_wait(&r, 9.5));

    const fm_round_report *report = rig_wait(&r, 0.5);
    assert_rejections(report, "2 late: no answer within the deadline of 10.0 s");
    assert_int_equal(report->participants, 2);
    assert_near(rig_first_weight(&r), 2.5, 0);

    /* The next round has a deadline of its own, and no use for the late update. */
    assert_null(rig_advance(&r));
    assert_true(has_task(&r, 2));
    rig_deliver(&r, late);
    answer(&r, 1, 7);
    assert_null(rig_wait(&r, 9.5));
    assert_non_null(rig_wait(&r, 0.5));
    assert_near(rig_first_weight(&r), 7, 0);
}

TEST(a_round_without_its_quorum_stops_the_run_and_does_not_count)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "attendance.quorum=3");
    answer(&r, 1, 1);
    answer(&r, 2, NAN);
    answer(&r, 3, 1);

    assert_failed(wait_in_vain(&r, 10), "round 1: 2 updates, for a quorum of 3 (node 2, tensor");
    assert_int_equal(fm_aggregator_finished_rounds(r.aggregator), 0);
}

TEST(a_skipped_round_leaves_the_model_and_nothing_for_the_next)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2 attendance.quorum=2 attendance.if_short=skip");
    const fm_digest before = rig_hash(&r);
    answer(&r, 1, 100);
    assert_int_equal(rig_wait(&r, 10)->participants, 0);
    assert_string_equal(rig_hash(&r).hex, before.hex);

    assert_null(rig_advance(&r));
    answer(&r, 1, 1);
    answer(&r, 2, 2);
    assert_int_equal(rig_advance(&r)->round, 2);
    assert_near(rig_first_weight(&r), 1.5, 0);
}

TEST(with_extra_nodes_the_first_good_updates_end_the_round)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes_per_round=2 attendance.extra=2");
    assert_true(has_task(&r, 1));
    answer(&r, 4, 1);
    answer(&r, 3, NAN);
    assert_null(rig_advance(&r));

    fm_message update = rig_update_of(&r, 2, 2);
    rig_deliver(&r, update);
    update.from = 1;
    rig_deliver(&r, update);
    assert_rejections(rig_advance(&r), "1 late: the round already had its 2 updates; 3 not finite");
    assert_near(rig_first_weight(&r), 1.5, 0);
}

TEST(a_node_that_has_left_is_not_waited_for)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2");
    fm_aggregator_excuse(r.aggregator, 2);
    fm_aggregator_excuse(r.aggregator, 2);
    assert_null(rig_advance(&r));

    answer(&r, 1, 1);
    fm_aggregator_excuse(r.aggregator, 1);
    assert_rejections(rig_advance(&r), "2 left before it answered");
}

TEST(a_leaver_is_waited_for_if_the_quorum_needs_it_or_it_is_back)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=3 attendance.quorum=2");
    answer(&r, 1, 1);
    fm_aggregator_excuse(r.aggregator, 2);
    fm_aggregator_excuse(r.aggregator, 3);
    assert_null(rig_wait(&r, 9));

    assert_true(has_task(&r, 3));
    answer(&r, 2, 3);
    assert_null(rig_advance(&r));
    assert_rejections(rig_wait(&r, 1), "3 late: no answer within the deadline of 10.0 s");
}

TEST(a_round_gathers_its_quorum_and_its_deadline_runs_from_then)
{
    FM_OWNED(rig) r = {.away = {[2] = true, [3] = true, [4] = true}};
    open_round(&r, "attendance.quorum=2 attendance.if_short=skip");
    assert_null(rig_wait(&r, 8));
    assert_false(has_task(&r, 1));

    r.away[3] = false;
    assert_null(rig_wait(&r, 1));
    r.away[2] = false;
    assert_false(has_task(&r, 2));
    answer(&r, 1, 1);
    assert_null(rig_wait(&r, 9.5));

    answer(&r, 3, 2);
    assert_rejections(rig_advance(&r), "");
}

TEST(with_every_node_gone_the_run_stops_after_one_deadline)
{
    FM_OWNED(rig) r = {.away = {[1] = true, [2] = true}};
    open_round(&r, "nodes=2 attendance.if_short=skip");
    assert_null(rig_wait(&r, 9.5));
    assert_failed(wait_in_vain(&r, 0.5), "round 1 needs 1 node, and after 10.0 s it has 0");
}

TEST(a_quorum_of_all_draws_and_awaits_a_node_that_is_away)
{
    FM_OWNED(rig) r = {.away[2] = true};
    open_round(&r, "nodes=2 attendance.quorum=all");
    answer(&r, 1, 1);
    fm_aggregator_excuse(r.aggregator, 2);
    assert_null(rig_wait(&r, 9));

    answer(&r, 2, 2);
    assert_int_equal(rig_advance(&r)->participants, 2);
}

TEST(a_dead_node_costs_one_deadline_and_not_another_in_the_evaluation)
{
    /* Node 2 trains in round 1, so round 2 would evaluate it. */
    FM_OWNED(rig) r = {0};
    open_rig(&r, "nodes=2 data.holdout=0.25 eval.every=2");
    rig_finish_round(&r);

    assert_null(rig_advance(&r));
    answer(&r, 1, 1);
    assert_null(rig_wait(&r, 10));
    assert_false(has_task(&r, 2));

    rig_deliver(&r, rig_perform(&r, rig_take(&r, 1)));
    assert_rejections(rig_advance(&r), "2 late: no answer within the deadline of 10.0 s");
}

TEST(a_missed_evaluation_stops_the_run_only_under_a_quorum_of_all)
{
    FM_OWNED(rig) two = {0};
    FM_OWNED(rig) all = {0};
    open_round(&two, "nodes=2 data.holdout=0.25 attendance.quorum=2");
    open_round(&all, "nodes=2 data.holdout=0.25 attendance.quorum=all");
    rig_serve(&two, (fm_node_range){1, 2});
    rig_serve(&all, (fm_node_range){1, 2});
    assert_null(rig_advance(&two));
    assert_null(rig_advance(&all));

    assert_int_equal(rig_wait(&two, 10)->participants, 2);
    assert_failed(wait_in_vain(&all, 10), "0 updates, for a quorum of 2");
}

TEST(a_bad_update_is_left_out_with_its_reason)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=5");
    fm_message update = rig_update_of(&r, 1, 9);
    update.payload.size -= 4;
    rig_deliver(&r, update);

    answer(&r, 2, INFINITY);
    answer(&r, 3, 5000);

    update = rig_update_of(&r, 4, 9);
    fm_reject(&update.fault, "", "its own word");
    rig_deliver(&r, update);

    answer(&r, 5, 2);
    assert_rejections(rig_advance(&r), "1 misshapen: 1084 bytes, not 1088; 2 not finite; "
                                       "3 out of range: moved by 5e+03, past the limit of 4.1e+03; "
                                       "4 its own word");
    assert_near(rig_first_weight(&r), 2, 0);
}

static void assert_score_is_rejected(fm_score score, const char *reason)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2");
    fm_message update = rig_update_of(&r, 1, 9);
    update.scores = (fm_scores){1, {score}};
    rig_deliver(&r, update);
    answer(&r, 2, 2);

    const fm_round_report *report = rig_advance(&r);
    require(report->rejection_count == 1);
    assert_contains(report->rejections->reason, reason);
    assert_near(rig_first_weight(&r), 2, 0);
    for (size_t i = 0; i < report->metric_count; i++)
        assert_int_not_equal(report->metrics[i].node, 1);
}

TEST(impossible_scores_reject_an_update_and_stay_out_of_the_records)
{
    assert_score_is_rejected(plain_score(FM_MEME, FM_TRAIN, -1, 0.5, 48), "out of range");
    assert_score_is_rejected(plain_score(FM_MEME, FM_TRAIN, 1, 1.5, 48), "out of range");
    assert_score_is_rejected(plain_score(FM_MEME, FM_TRAIN, 1, -0.5, 48), "out of range");
    assert_score_is_rejected(plain_score(FM_MEME, FM_TRAIN, 1, NAN, 48), "out of range");
}

TEST(the_nodes_that_are_there_are_drawn_equally_often)
{
    FM_OWNED(rig) r = {0};
    for (size_t node = 1; node <= 16; node++)
        r.away[node] = node % 4 != 0;
    open_rig(&r, "algorithm=local nodes=16 data.limit=16 nodes_per_round=2 rounds=1200");

    double pairs[16] = {0};
    for (int round = 0; round < 1200; round++) {
        const fm_round_report *report = rig_finish_round(&r);
        require(report->metric_count == 2);
        const size_t first = report->metrics[0].node;
        const size_t second = report->metrics[1].node;
        require(!r.away[first] && !r.away[second]);
        pairs[1U << (first / 4 - 1) | 1U << (second / 4 - 1)]++;
    }

    /* Six pairs, each expected 200 times with a standard deviation of 13. */
    for (unsigned nodes = 0; nodes < 16; nodes++)
        if (__builtin_popcount(nodes) == 2)
            assert_near(pairs[nodes], 200, 52);
}

TEST(no_node_has_a_say_in_the_global_models_test_score)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2 algorithm=fedavg data.holdout=0.25 eval.node_test=true");
    rig_serve(&r, (fm_node_range){1, 2});
    assert_null(rig_advance(&r));

    fm_message update = rig_perform(&r, rig_take(&r, 1));
    fm_scores_add(&update.scores, plain_score(FM_GLOBAL, FM_TEST, 0, 1, 1000000));
    rig_deliver(&r, update);

    const fm_round_report *report = rig_finish_round(&r);
    assert_int_equal(fm_round_pool(report, FM_GLOBAL, FM_TEST).samples, 40);
    assert_rejections(report, "1 misshapen: a score on the test set, which was not asked for");
}

TEST(a_node_without_the_test_set_cannot_have_scored_on_it)
{
    assert_score_is_rejected(plain_score(FM_MEME, FM_TEST, 1, 0.5, 40), "not asked for");
}

TEST(a_step_that_leaves_the_model_not_finite_ends_the_run_for_good)
{
    FM_OWNED(rig) r = {0};
    open_rig(&r, "nodes=1 algorithm=fedavg lr.base=0 server_optimizer.lr=1000");
    fm_buffer *model = fm_state_edit(&r.states[0], FM_STATE_MODEL);
    for (size_t i = 0; i < model->size / sizeof(float); i++)
        ((float *)model->data)[i] = 1e36F;
    assert_null(rig_advance(&r));
    answer(&r, 1, 2e36F);

    const fm_round_report *report;
    assert_failed(fm_aggregator_advance(&report, r.aggregator, 0, &check_error),
                  "lower server_optimizer.lr");
    assert_true(report->has_diverged);
}

TEST(a_node_that_leaves_during_the_evaluation_loses_only_its_score)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2 data.holdout=0.25");
    answer(&r, 1, 1);
    answer(&r, 2, 3);
    assert_null(rig_advance(&r));

    fm_aggregator_excuse(r.aggregator, 2);
    rig_deliver(&r, rig_perform(&r, rig_take(&r, 1)));
    const fm_round_report *report = rig_advance(&r);
    assert_rejections(report,
                      "2 unscored: left before it answered; only its score is lost, and no update");
    assert_true(fm_rejection_is_of_score(report->rejections));
    assert_int_equal(report->participants, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_round_waits_until_its_deadline_and_then_merges_what_came),
        rigged(a_round_without_its_quorum_stops_the_run_and_does_not_count),
        rigged(a_skipped_round_leaves_the_model_and_nothing_for_the_next),
        rigged(with_extra_nodes_the_first_good_updates_end_the_round),
        rigged(a_node_that_has_left_is_not_waited_for),
        rigged(a_leaver_is_waited_for_if_the_quorum_needs_it_or_it_is_back),
        rigged(a_round_gathers_its_quorum_and_its_deadline_runs_from_then),
        rigged(with_every_node_gone_the_run_stops_after_one_deadline),
        rigged(a_quorum_of_all_draws_and_awaits_a_node_that_is_away),
        rigged(a_dead_node_costs_one_deadline_and_not_another_in_the_evaluation),
        rigged(a_missed_evaluation_stops_the_run_only_under_a_quorum_of_all),
        rigged(a_bad_update_is_left_out_with_its_reason),
        rigged(impossible_scores_reject_an_update_and_stay_out_of_the_records),
        rigged(the_nodes_that_are_there_are_drawn_equally_often),
        rigged(no_node_has_a_say_in_the_global_models_test_score),
        rigged(a_node_without_the_test_set_cannot_have_scored_on_it),
        rigged(a_step_that_leaves_the_model_not_finite_ends_the_run_for_good),
        rigged(a_node_that_leaves_during_the_evaluation_loses_only_its_score),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
