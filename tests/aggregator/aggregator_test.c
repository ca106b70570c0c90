/* The aggregator and its nodes as state machines, with messages carried by hand. */
#include "tests/support/rig.h"

#include <string.h>

static const fm_node_range ALL = {1, RIG_MOST_NODES};

static void open_round(rig *r, const char *settings)
{
    rig_open(r, settings);
    assert_null(rig_advance(r));
}

/* The nodes whose tasks wait, in the order in which they are given out. */
static fm_phrase take_all(rig *r, fm_node_range served)
{
    fm_phrase nodes = {0};
    for (fm_message task; fm_aggregator_take_task(&task, r->aggregator, served);)
        nodes = fm_phrase_of("%s%s%zu", nodes.text, *nodes.text ? " " : "", task.to);
    return nodes;
}

static double mean_of_1_and_6(const char *settings)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, settings);
    rig_deliver(&r, rig_update_of(&r, 1, 1));
    rig_deliver(&r, rig_update_of(&r, 2, 6));
    rig_finish_round(&r);
    return rig_first_weight(&r);
}

TEST(fml_takes_the_plain_mean_and_fedavg_weighs_by_rows)
{
    /* Node 1 has three rows, and node 2 has two. */
    assert_near(mean_of_1_and_6("nodes=2 data.limit=5 data.holdout=0"), 3.5, 0);
    assert_near(mean_of_1_and_6("nodes=2 data.limit=5 data.holdout=0 algorithm=fedavg"), 3, 0);
}

TEST(a_second_copy_of_an_update_counts_for_nothing)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2");

    const fm_message first = rig_update_of(&r, 1, 1);
    rig_deliver(&r, first);
    rig_deliver(&r, first);
    assert_null(rig_advance(&r));
    assert_near(fm_aggregator_progress(r.aggregator), 0.5, 0);

    rig_deliver(&r, rig_update_of(&r, 2, 3));
    assert_int_equal(rig_finish_round(&r)->participants, 2);
    assert_near(rig_first_weight(&r), 2, 0);
}

TEST(a_late_or_foreign_update_counts_for_nothing)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, "nodes=2");
    rig_finish_round(&r);
    rig_advance(&r);

    const fm_message honest = rig_update_of(&r, 1, 1);
    fm_message others[] = {honest, honest, honest, honest, honest, honest};
    others[0].key.round = 1;
    others[1].key.run = RIG_RUN + 1;
    others[2].key.exchange = 1;
    others[3].from = 0;
    others[4].from = 3;
    others[5].from = 2; /* whose task is not out yet */
    for (size_t i = 0; i < FM_COUNT(others); i++)
        rig_deliver(&r, others[i]);
    assert_near(fm_aggregator_progress(r.aggregator), 1, 0);

    rig_deliver(&r, honest);
    rig_deliver(&r, rig_update_of(&r, 2, 3));
    rig_finish_round(&r);
    assert_near(rig_first_weight(&r), 2, 0);
}

TEST(a_task_goes_once_and_only_to_a_host_that_serves_its_node)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "");
    assert_string_equal(take_all(&r, (fm_node_range){5, 10}).text, "");
    assert_string_equal(take_all(&r, (fm_node_range){1, 0}).text, "");
    assert_string_equal(take_all(&r, (fm_node_range){2, 2}).text, "2 3");
    assert_string_equal(take_all(&r, ALL).text, "1 4");
}

TEST(the_longest_tasks_go_first)
{
    FM_OWNED(rig) r = {0};
    open_round(&r,
               "overrides=[{'nodes':[2],'train':{'epochs':2}},{'nodes':[4],'local_model':'mlp'}]");
    assert_string_equal(take_all(&r, ALL).text, "4 2 1 3");
}

/* A bit for each node that trained in the next round. */
static unsigned draw(rig *r)
{
    const fm_round_report *report = rig_finish_round(r);
    unsigned nodes = 0;
    for (size_t i = 0; i < report->metric_count; i++)
        nodes |= 1U << report->metrics[i].node;
    return nodes >> 1;
}

#define TWO_OF_FOUR "algorithm=local data.limit=4 data.holdout=0 nodes_per_round=2 rounds=1200 "

TEST(every_set_of_nodes_is_drawn_equally_often)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, TWO_OF_FOUR);

    double counts[16] = {0};
    for (int round = 0; round < 1200; round++)
        counts[draw(&r) % 16]++;

    /* Six pairs, each expected 200 times with a standard deviation of 13. */
    for (unsigned nodes = 0; nodes < 16; nodes++) {
        const bool is_pair = __builtin_popcount(nodes) == 2;
        assert_near(counts[nodes], is_pair ? 200 : 0, is_pair ? 52 : 0);
    }
}

TEST(the_seed_alone_decides_the_draw)
{
    FM_OWNED(rig) first = {0};
    FM_OWNED(rig) same_seed = {0};
    FM_OWNED(rig) other_seed = {0};
    rig_open(&first, TWO_OF_FOUR);
    rig_open(&same_seed, TWO_OF_FOUR "train.epochs=2 data.partition=iid");
    rig_open(&other_seed, TWO_OF_FOUR "seed=2");

    int differences = 0;
    for (int round = 0; round < 20; round++) {
        const unsigned nodes = draw(&first);
        assert_int_equal(draw(&same_seed), nodes);
        differences += draw(&other_seed) != nodes;
    }
    assert_true(differences > 10);
}

TEST(the_rate_travels_with_the_task)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, "lr={'base':0.5,'warmup':{'rounds':2,'from':0}}");

    for (size_t finished = 0; finished < 3; finished++) {
        rig_advance(&r);
        const fm_message task = rig_take(&r, 1);
        assert_int_equal(task.key.round, finished + 1);
        assert_near(task.rate, 0.25 * (double)finished, 0);

        rig_deliver(&r, rig_perform(&r, task));
        assert_near(rig_finish_round(&r)->rate, task.rate, 0);
    }
}

TEST(an_update_that_is_not_finite_is_reported_and_the_others_merge)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=3");
    rig_deliver(&r, rig_update_of(&r, 1, 1));
    rig_deliver(&r, rig_update_of(&r, 2, NAN));
    rig_deliver(&r, rig_update_of(&r, 3, 4));

    const fm_round_report *report = rig_finish_round(&r);
    assert_near(rig_first_weight(&r), 2.5, 0);
    assert_int_equal(report->participants, 2);
    assert_int_equal(report->rejection_count, 1);
    assert_int_equal(report->rejections->node, 2);
    assert_string_equal(report->rejections->tensor, "1.weight");
}

TEST(a_round_in_which_all_are_rejected_fails_and_is_still_reported)
{
    FM_OWNED(rig) r = {0};
    open_round(&r, "nodes=2");
    rig_deliver(&r, rig_update_of(&r, 2, INFINITY));
    rig_deliver(&r, rig_update_of(&r, 1, NAN));

    const fm_round_report *report;
    assert_failed(fm_aggregator_advance(&report, r.aggregator, 0, &check_error),
                  "round 1: every update was rejected (node 1, tensor 1.weight: not finite)");
    assert_int_equal(report->rejection_count, 2);
    assert_int_equal(fm_aggregator_finished_rounds(r.aggregator), 1);
}

TEST(two_hosts_with_half_of_the_nodes_each_give_the_same_bits_as_one)
{
    FM_OWNED(rig) one = {0};
    FM_OWNED(rig) two = {0};
    rig_open(&one, RANDOM_THROUGHOUT);
    rig_open(&two, RANDOM_THROUGHOUT);

    for (int round = 0; round < 3; round++) {
        const fm_round_report *wanted = rig_finish_round(&one);
        const fm_round_report *report;
        while (!(report = rig_advance(&two))) {
            const size_t upper = rig_serve(&two, (fm_node_range){5, 4});
            require(upper + rig_serve(&two, (fm_node_range){1, 4}) > 0);
        }

        assert_string_equal(rig_hash(&two).hex, rig_hash(&one).hex);
        assert_int_equal(report->metric_count, wanted->metric_count);
        for (size_t i = 0; i < report->metric_count; i++)
            assert_memory_equal(&report->metrics[i].score, &wanted->metrics[i].score,
                                sizeof(fm_score));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(fml_takes_the_plain_mean_and_fedavg_weighs_by_rows),
        rigged(a_second_copy_of_an_update_counts_for_nothing),
        rigged(a_late_or_foreign_update_counts_for_nothing),
        rigged(a_task_goes_once_and_only_to_a_host_that_serves_its_node),
        rigged(the_longest_tasks_go_first),
        rigged(every_set_of_nodes_is_drawn_equally_often),
        rigged(the_seed_alone_decides_the_draw),
        rigged(the_rate_travels_with_the_task),
        rigged(an_update_that_is_not_finite_is_reported_and_the_others_merge),
        rigged(a_round_in_which_all_are_rejected_fails_and_is_still_reported),
        rigged(two_hosts_with_half_of_the_nodes_each_give_the_same_bits_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
