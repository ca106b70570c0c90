/* Rounds that go on while nodes still train, with every weight worked by hand. */
#include "tests/aggregator/door.h"

#define FEDBUFF(keys) "asynchrony={'kind':'fedbuff'," keys "} "
#define FEDASYNC(keys) "asynchrony={'kind':'fedasync'," keys "} "

static void open_round(rig *r, const char *settings)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "nodes=3 rounds=9 attendance.deadline=10 data.holdout=0 %s", settings);
    r->has_strangers = true;
    rig_open(r, fm_buffer_text(&all));
    assert_null(rig_advance(r));
}

static void answer(rig *r, size_t node, float value)
{
    rig_deliver(r, rig_update_of(r, node, value));
}

/* Ends a round with one answer, and opens the next. */
static void play(rig *r, size_t node, float value)
{
    answer(r, node, value);
    assert_non_null(rig_advance(r));
    assert_null(rig_advance(r));
}

static fm_message task_of(rig *r, size_t node)
{
    fm_message task;
    require(fm_aggregator_task_of(&task, r->aggregator, node));
    return task;
}

static const char *first_reason(const fm_round_report *report)
{
    require(report && report->rejection_count > 0);
    return report->rejections[0].reason;
}

TEST(fedbuff_adds_each_change_to_the_present_model_by_one_over_the_root_of_its_age)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, FEDBUFF("'buffer':2"));
    const double start = rig_first_weight(&r);
    answer(&r, 1, 1);
    assert_null(rig_advance(&r));
    answer(&r, 2, 3);

    const fm_round_report *report = rig_advance(&r);
    assert_int_equal(report->rejection_count, 0);
    assert_near(report->staleness, 0, 0);
    assert_near(rig_first_weight(&r), 2, 1e-6);

    assert_null(rig_advance(&r));
    answer(&r, 3, 10);
    answer(&r, 1, 4);
    assert_near(rig_advance(&r)->staleness, 0.5, 0);
    assert_near(rig_first_weight(&r), 2 + ((10 - start) / sqrt(2) + (4 - 2)) / 2, 1e-5);
}

TEST(fedasync_mixes_each_meme_in_by_alpha_times_its_weight)
{
    const struct {
        const char *staleness;
        double after_two_rounds;
    } cases[] = {
        {"'constant'", 1},
        {"{'kind':'polynomial','a':2}", 1.0 / 9},
        {"{'kind':'hinge','a':3,'b':1}", 0.25},
        {"{'kind':'hinge','a':3,'b':2}", 1},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(rig) r = {0};
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, FEDASYNC("'alpha':0.5,'staleness':%s"), cases[i].staleness);
        open_round(&r, fm_buffer_text(&settings));

        const double start = rig_first_weight(&r);
        play(&r, 1, 2);
        play(&r, 1, 4);
        const double before = ((start + 2) / 2 + 4) / 2;
        assert_near(rig_first_weight(&r), before, 1e-6);

        play(&r, 2, 8);
        assert_near(rig_first_weight(&r), before + 0.5 * cases[i].after_two_rounds * (8 - before),
                    1e-6);
    }
}

TEST(a_laggard_keeps_the_model_and_the_rate_of_its_own_round)
{
    FM_OWNED(rig) r = {0};
    open_round(
        &r, FEDBUFF("'buffer':1") "lr={'base':1,'decay':{'kind':'step','every':1,'factor':0.5}}");
    const double start = rig_first_weight(&r);
    play(&r, 1, 5);
    play(&r, 2, 6);

    const fm_message old = task_of(&r, 3);
    assert_int_equal(old.key.round, 1);
    assert_near(old.rate, 1, 0);
    assert_near(*(const float *)old.payload.data, start, 0);

    const fm_message newer = task_of(&r, 1);
    assert_int_equal(newer.key.round, 2);
    assert_near(newer.rate, 0.5, 0);
    assert_near(*(const float *)newer.payload.data, 5, 1e-6);
    assert_int_equal(task_of(&r, 2).key.round, 3);
}

TEST(a_task_past_the_bound_is_called_off_and_its_node_gets_a_new_one)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2 " FEDBUFF("'buffer':1,'max_staleness':2"));
    const fm_message late = rig_update_of(&r, 2, 100);
    play(&r, 1, 1);
    play(&r, 1, 2);
    assert_int_equal(fm_aggregator_key(r.aggregator, 2).round, 1);

    answer(&r, 1, 3);
    assert_string_equal(first_reason(rig_advance(&r)),
                        "late: its task is of round 1, and max_staleness is 2");
    assert_null(rig_advance(&r));
    assert_int_equal(fm_aggregator_key(r.aggregator, 2).round, 4);
    rig_deliver(&r, late);
    assert_null(rig_advance(&r));

    play(&r, 2, 7);
    assert_near(rig_first_weight(&r), 7, 1e-6);
}

TEST(a_task_has_one_deadline_however_many_rounds_it_lasts)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2 " FEDBUFF("'buffer':1"));
    assert_null(rig_wait(&r, 6));
    play(&r, 1, 1);
    assert_null(rig_wait(&r, 6));
    answer(&r, 1, 2);
    assert_contains(first_reason(rig_advance(&r)), "no answer within the deadline of 10.0 s");
}

TEST(a_rejected_update_takes_no_place_in_the_buffer)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, FEDBUFF("'buffer':1"));
    answer(&r, 1, NAN);
    assert_null(rig_advance(&r));
    answer(&r, 2, 3);
    assert_string_equal(first_reason(rig_advance(&r)), "not finite");
    assert_near(rig_first_weight(&r), 3, 1e-6);
}

TEST(a_buffer_larger_than_the_nodes_that_are_left_takes_those_or_fails_by_the_quorum)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, FEDBUFF("'buffer':3") "attendance.quorum=2");
    answer(&r, 1, 1);
    answer(&r, 2, 3);
    assert_null(rig_advance(&r));

    r.away[3] = true;
    assert_int_equal(rig_advance(&r)->participants, 2);
    assert_near(rig_first_weight(&r), 2, 1e-6);

    const fm_round_report *report;
    r.away[2] = true;
    assert_null(rig_advance(&r));
    assert_failed(fm_aggregator_advance(&report, r.aggregator, 10, &check_error),
                  "round 2 needs 2 nodes, and after 10.0 s it has 1");
}

TEST(the_versions_that_are_kept_do_not_grow_with_the_rounds)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "rounds=50 " FEDBUFF("'buffer':1"));
    for (size_t round = 0; round < 40; round++)
        play(&r, 1 + round % 3, 1);
    assert_in_range(fm_aggregator_annexes(r.aggregator).count, 2, 3);
}

static fm_message update_for(door *d, size_t node, fm_message task)
{
    static const float weights[272] = {3};
    fm_message update = door_request(d, FM_MESSAGE_UPDATE, node);
    update.key = task.key;
    if (task.task == FM_TASK_TRAIN)
        update.payload = (fm_bytes){weights, sizeof weights};
    return update;
}

TEST(an_update_that_comes_during_an_evaluation_is_asked_for_again_after_it)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2 " FEDBUFF("'buffer':1"));
    const fm_message slow = update_for(&d, 2, door_ask(&d, door_request(&d, FM_MESSAGE_POLL, 2)));
    door_ask(&d, update_for(&d, 1, door_ask(&d, door_request(&d, FM_MESSAGE_POLL, 1))));
    assert_null(rig_advance(&d.rig));

    const fm_message evaluation = door_dispatch(&d);
    assert_int_equal(evaluation.task, FM_TASK_EVALUATE);
    assert_answer(door_ask(&d, slow), FM_MESSAGE_NONE, "");

    /* Neither does the evaluation wait for it, nor is it told to give up. */
    assert_int_equal(door_ask(&d, door_request(&d, FM_MESSAGE_HEARTBEAT, 2)).key.exchange, 0);
    rig_deliver(&d.rig, update_for(&d, 1, evaluation));
    assert_non_null(rig_advance(&d.rig));
    assert_null(rig_advance(&d.rig));

    assert_answer(door_dispatch(&d), FM_MESSAGE_MORE, "");
    door_ask(&d, slow);
    assert_near(fm_aggregator_progress(d.rig.aggregator), 2, 0);
}

TEST(what_has_no_meaning_without_a_common_start_is_refused)
{
    const char *const cases[][2] = {
        {"algorithm=scaffold", "scaffold corrects for nodes that all start from one model"},
        {"algorithm=fednova", "fednova corrects"},
        {"algorithm=local", "under local there are no memes to merge"},
        {"privacy={'clip':1,'noise':1}", "here their speed decides"},
        {"nodes_per_round=3 attendance.extra=1", "attendance.extra: under asynchrony"},
        {"asynchrony.buffer=5", "4 nodes cannot fill a buffer of 5"},
        {"attendance.quorum=3", "3 is more than the 2 updates of a round"},
        {"merge={'kind':'krum','f':0}", "krum needs 3 nodes in a round, not 2"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *experiment = NULL;
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, "asynchrony=fedbuff %s", cases[i][0]);
        assert_refused(load_experiment(&experiment, fm_buffer_text(&settings)), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(fedbuff_adds_each_change_to_the_present_model_by_one_over_the_root_of_its_age),
        rigged(fedasync_mixes_each_meme_in_by_alpha_times_its_weight),
        rigged(a_laggard_keeps_the_model_and_the_rate_of_its_own_round),
        rigged(a_task_past_the_bound_is_called_off_and_its_node_gets_a_new_one),
        rigged(a_task_has_one_deadline_however_many_rounds_it_lasts),
        rigged(a_rejected_update_takes_no_place_in_the_buffer),
        rigged(a_buffer_larger_than_the_nodes_that_are_left_takes_those_or_fails_by_the_quorum),
        rigged(the_versions_that_are_kept_do_not_grow_with_the_rounds),
        rigged(an_update_that_comes_during_an_evaluation_is_asked_for_again_after_it),
        rigged(what_has_no_meaning_without_a_common_start_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
