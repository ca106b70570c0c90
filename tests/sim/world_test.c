#include "sim/churn.h"
#include "sim/world.h"
#include "tests/support/rig.h"

#include <math.h>

enum {
    MANY = 20000
};

#define YEAR 3.15e7

/* 8 Mbit down, 6 GFLOP, and 4 Mbit up. */
static fm_errand errand_of(size_t node)
{
    return (fm_errand){
        .node = node, .round = 1, .flops = 6e9, .bytes_down = 1000000, .bytes_up = 500000};
}

typedef struct scene {
    fm_experiment *experiment;
    fm_world *world;
} scene;

static void scene_cleanup(scene *s)
{
    fm_world_destroy(s->world);
    fm_experiment_destroy(s->experiment);
}

/* Among a million nodes. `trace` is the file's text, or NULL. */
static fm_status open_scene(scene *s, const char *devices, const char *trace)
{
    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, "nodes=1000000 devices={%s}", devices);
    if (trace) {
        write_text("t.csv", trace);
        fm_buffer_print(&settings, " devices.trace=t.csv");
    }

    assert_ok(load_experiment(&s->experiment, fm_buffer_text(&settings)));
    return fm_world_create(&s->world, s->experiment, &check_error);
}

static scene scene_of(const char *devices, const char *trace)
{
    scene s = {0};
    assert_ok(open_scene(&s, devices, trace));
    return s;
}

static fm_status read_trace(const char *trace)
{
    FM_OWNED(scene) s = {0};
    return open_scene(&s, "", trace);
}

static double arrival(const scene *s, size_t node, double now)
{
    return fm_world_arrival(s->world, errand_of(node), now);
}

/* Of MANY independent tries, within four standard errors. */
static void assert_share(double count, double wanted)
{
    assert_near(count / MANY, wanted, 4 * sqrt(wanted * (1 - wanted) / MANY));
}

TEST(without_devices_all_is_instant_and_sure)
{
    FM_OWNED(scene) s = scene_of("", NULL);
    assert_false(fm_devices_are_set(&s.experiment->devices));
    assert_true(fm_world_is_online(s.world, 1, YEAR));
    assert_near(arrival(&s, 1, 7), 7, 0);
    assert_string_equal(fm_world_digest(s.world).hex, "");
}

TEST(any_time_or_fault_ends_the_ideal)
{
    static const char *const devices[] = {
        "'speed':1",   "'bandwidth':1", "'uplink':1",
        "'latency':1", "'dropout':0.1", "'churn':{'online':1,'offline':1}",
    };
    for (size_t i = 0; i < FM_COUNT(devices); i++) {
        FM_OWNED(scene) s = scene_of(devices[i], NULL);
        assert_true(fm_devices_are_set(&s.experiment->devices));
    }

    FM_OWNED(scene) traced = scene_of("", "node,speed\n1,1");
    assert_true(fm_devices_are_set(&traced.experiment->devices));
}

TEST(a_task_takes_both_transfers_the_work_and_two_latencies)
{
    FM_OWNED(scene) s = scene_of("'speed':2,'bandwidth':16,'uplink':1,'latency':0.125", NULL);
    assert_near(arrival(&s, 1, 10), 10 + 0.125 + 0.5 + 3 + 4 + 0.125, 0);
}

TEST(the_uplink_is_by_default_the_nodes_own_bandwidth)
{
    FM_OWNED(scene) s = scene_of("'bandwidth':{'kind':'choice','values':[1,4]}", NULL);
    double slow = 0;
    for (size_t node = 1; node <= MANY; node++) {
        const double time = arrival(&s, node, 0);
        assert_true(time == 12 || time == 3);
        slow += time == 12;
    }
    assert_share(slow, 0.5);
}

TEST(traits_are_drawn_once_for_a_node_and_each_by_itself)
{
    FM_OWNED(scene) s = scene_of("'speed':{'kind':'choice','values':[1,2]},"
                                 "'latency':{'kind':'choice','values':[10,20]}",
                                 NULL);
    double both_first = 0;
    for (size_t node = 1; node <= MANY; node++) {
        fm_errand later = errand_of(node);
        later.round = 9;
        later.exchange = 1;
        assert_near(fm_world_arrival(s.world, later, 100), 100 + arrival(&s, node, 0), 0);
        both_first += arrival(&s, node, 0) == 26;
    }
    assert_share(both_first, 0.25);
}

TEST(the_seed_decides_the_draws)
{
    FM_OWNED(scene) s = scene_of("'speed':{'kind':'exponential','mean':1}", NULL);
    const double first = arrival(&s, 1, 0);
    s.experiment->seed++;
    assert_true(arrival(&s, 1, 0) != first);
}

TEST(jitter_is_lognormal_and_new_for_each_task)
{
    FM_OWNED(scene) s = scene_of("'speed':2,'bandwidth':4,'latency':2,'jitter':0.5", NULL);
    double below_median = 0;
    double below_one_sigma = 0;
    for (size_t i = 0; i < MANY; i++) {
        fm_errand errand = errand_of(1);
        errand.round = 1 + i / 100;
        errand.exchange = i % 100;
        below_median += fm_world_arrival(s.world, errand, 0) < 10;
        below_one_sigma += fm_world_arrival(s.world, errand, 0) < 10 * exp(0.5);
    }
    assert_share(below_median, 0.5);
    assert_share(below_one_sigma, 0.841345);
}

TEST(a_dropout_lasts_for_one_whole_round)
{
    FM_OWNED(scene) s = scene_of("'dropout':0.3", NULL);
    double once = 0;
    double twice = 0;
    for (size_t node = 1; node <= MANY; node++) {
        const bool lost = isinf(arrival(&s, node, 0));
        fm_errand errand = errand_of(node);
        errand.exchange = 1;
        assert_true(lost == (fm_world_arrival(s.world, errand, 50) == INFINITY));
        assert_true(fm_world_is_online(s.world, node, 0));

        errand.round = 2;
        once += lost;
        twice += lost && isinf(fm_world_arrival(s.world, errand, 0));
    }
    assert_share(once, 0.3);
    assert_share(twice, 0.09);
}

TEST(the_share_online_is_right_from_the_start_and_years_later)
{
    FM_OWNED(scene) s = scene_of("'churn':{'online':30,'offline':10}", NULL);
    const double times[] = {0, 1, 20, 40, 1000, 10 * YEAR};
    for (size_t i = 0; i < FM_COUNT(times); i++) {
        double online = 0;
        for (size_t node = 1; node <= MANY; node++)
            online += fm_world_is_online(s.world, node, times[i]);
        assert_share(online, 0.75);
    }
}

TEST(spells_take_turns_and_are_exponential_with_the_asked_means)
{
    const fm_churn churn = {.online = 30, .offline = 10};
    const fm_random random = fm_random_stream(1, FM_FOR_CHURN, 1, 0);
    double total[2] = {0};
    double long_ones[2] = {0};

    fm_spell last = fm_churn_at(churn, random, YEAR);
    for (size_t i = 0; i < 2 * (size_t)MANY; i++) {
        const fm_spell spell = fm_churn_at(churn, random, last.until);
        const double length = spell.until - last.until;
        assert_true(spell.online != last.online);
        assert_near(fm_churn_at(churn, random, last.until + length / 2).until, spell.until, 0);

        total[spell.online] += length;
        long_ones[spell.online] += length > (spell.online ? 30 : 10);
        last = spell;
    }

    /* An exponential's standard deviation is its mean. */
    assert_near(total[true] / MANY, 30, 4 * 30 / sqrt(MANY));
    assert_near(total[false] / MANY, 10, 4 * 10 / sqrt(MANY));
    assert_share(long_ones[true], exp(-1));
    assert_share(long_ones[false], exp(-1));
}

/* Spells have no memory: 3 s of work outlast a stay with chance e^(-3/6), waited for or not. */
TEST(under_churn_a_task_waits_for_its_node_and_is_lost_if_it_leaves)
{
    FM_OWNED(scene) s = scene_of("'speed':2,'churn':{'online':6,'offline':18}", NULL);
    double arrived = 0;
    double waited_long = 0;
    for (size_t node = 1; node <= MANY; node++) {
        const double time = arrival(&s, node, 100);
        if (isinf(time))
            continue;

        assert_true((time == 103) == fm_world_is_online(s.world, node, 100));
        arrived++;
        waited_long += time > 103 + 18;
    }
    assert_share(arrived, exp(-0.5));
    assert_share(waited_long, 0.75 * exp(-1) * exp(-0.5));
}

TEST(the_ends_of_every_range_give_an_answer)
{
    static const char *const devices[] = {
        "'churn':{'online':0.001,'offline':1e9}",
        "'churn':{'online':1e9,'offline':0.001},'speed':1e-6",
        "'churn':{'online':0.001,'offline':0.001},'speed':1e9",
        "'speed':1e-6,'bandwidth':1e-6,'latency':1e6,'jitter':10",
    };
    const double times[] = {0, 100 * YEAR, 1e18, INFINITY};
    for (size_t i = 0; i < FM_COUNT(devices); i++) {
        FM_OWNED(scene) s = scene_of(devices[i], NULL);
        for (size_t node = 1; node <= 400; node++)
            assert_true(arrival(&s, node, times[node % 4]) >= times[node % 4]);
    }
}

TEST(a_trace_overrides_only_what_it_says_and_from_its_time_on)
{
    FM_OWNED(scene) s = scene_of("'speed':6", "node,time,speed,latency,bandwidth\n"
                                              "2,200,,0.5,\n"
                                              "4,0,,,2\n"
                                              "2,100,2,,\n");
    assert_near(arrival(&s, 2, 0), 1, 0);
    assert_near(arrival(&s, 2, 100), 103, 0);
    assert_near(arrival(&s, 2, 200), 204, 0);
    assert_near(arrival(&s, 3, 200), 201, 0);
    assert_near(arrival(&s, 4, 0), 4 + 1 + 2, 0);
}

TEST(work_under_way_goes_on_at_each_new_rate)
{
    /* 2 GFLOP by time 2, none until 10, and the other 4 in a second. */
    FM_OWNED(scene) s = scene_of("", "node,time,speed\n1,0,1\n1,2,0\n1,10,4\n2,0,-0\n");
    assert_near(arrival(&s, 1, 0), 11, 0);
    assert_true(arrival(&s, 2, 0) == INFINITY);
}

TEST(a_trace_takes_a_node_away_and_brings_it_back)
{
    FM_OWNED(scene) s = scene_of("'speed':2", "node,time,online\n1,10,no\n1,15,0\n1,20,yes\n"
                                              "1,21,1\n1,50,FALSE\n");
    assert_true(fm_world_is_online(s.world, 1, 9.9));
    assert_false(fm_world_is_online(s.world, 1, 10));
    assert_true(fm_world_is_online(s.world, 1, 20));

    assert_near(arrival(&s, 1, 7), 10, 0);
    assert_true(isinf(arrival(&s, 1, 7.5)));
    assert_near(arrival(&s, 1, 10), 23, 0);
    assert_true(isinf(arrival(&s, 1, 50)));
}

TEST(a_trace_overrides_churn_and_dropout)
{
    FM_OWNED(scene) s = scene_of("'dropout':1,'churn':{'online':0.001,'offline':1e9}",
                                 "node,time,online,dropout\n1,0,,0\n1,5,1,\n2,0,1,\n");
    assert_false(fm_world_is_online(s.world, 1, 0));
    assert_near(arrival(&s, 1, 0), 5, 0);
    assert_true(isinf(arrival(&s, 2, 0)));
}

TEST(the_digest_follows_what_a_trace_says_and_not_how)
{
    FM_OWNED(scene) plain = scene_of("", "node,time,speed\n1,0,2.5\n2,60,1\n");
    FM_OWNED(scene) saved = scene_of("", "\xef\xbb\xbf\"Speed\"; NODE ;Time;\r\n\r\n"
                                         "1,0;2;60;\r\n\"2,5\";1;0;\r\n;;;\r\n");
    FM_OWNED(scene) other = scene_of("", "node,time,speed\n1,0,2.5\n2,61,1\n");

    assert_string_equal(fm_world_digest(plain.world).hex, fm_world_digest(saved.world).hex);
    assert_string_not_equal(fm_world_digest(plain.world).hex, fm_world_digest(other.world).hex);
}

TEST(a_wrong_trace_is_refused_with_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"node,sped\n1,1", "t.csv, line 1: unknown column \"sped\"; did you mean \"speed\"?"},
        {"node,speed,Speed\n1,1,1", "two columns are named \"Speed\""},
        {"time,speed\n1,1", "there is no column \"node\""},
        {"", "the first row must name the columns"},
        {"My phones\nnode,speed\n1,1", "with no title or comment above it"},
        {"1,0,2.5\n", "the first row must name the columns"},
        {"node,speed\n", "has no rows"},
        {"node,speed\n0,1", "line 2: node: there is no node 0; nodes count from 1 to 1000000"},
        {"node,speed\n1000001,1", "there is no node 1000001"},
        {"node,speed\n1.5,1", "there is no node 1.5"},
        {"node,time\n1,\n", "line 2: time is empty"},
        {"node,time\n1,5\n2,5\n1,5.0", "line 4: node 1 already has a row for time 5, on line 2"},
        {"node;speed\n1;1,500", "line 2: speed: the comma in \"1,500\""},
        {"node,speed\n1,1,5", "line 2: this row has 3 fields"},
        {"node,speed,\n1,1,5", "line 2: column 3 holds \"5\" and has no name"},
        {"node,latency\n1,-1", "latency: expected a number from 0 to 1e+06, not -1"},
        {"node,dropout\n1,20", "dropout: expected a number from 0 to 1, not 20"},
        {"node,online\n1,maybe", "online: expected 1 or 0"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(read_trace(cases[i][0]), cases[i][1]);

    FM_OWNED(scene) s = {0};
    assert_refused(open_scene(&s, "'trace':'gone.csv'", NULL), "devices.trace: cannot open");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(without_devices_all_is_instant_and_sure),
        rigged(any_time_or_fault_ends_the_ideal),
        rigged(a_task_takes_both_transfers_the_work_and_two_latencies),
        rigged(the_uplink_is_by_default_the_nodes_own_bandwidth),
        rigged(traits_are_drawn_once_for_a_node_and_each_by_itself),
        rigged(the_seed_decides_the_draws),
        rigged(jitter_is_lognormal_and_new_for_each_task),
        rigged(a_dropout_lasts_for_one_whole_round),
        rigged(the_share_online_is_right_from_the_start_and_years_later),
        rigged(spells_take_turns_and_are_exponential_with_the_asked_means),
        rigged(under_churn_a_task_waits_for_its_node_and_is_lost_if_it_leaves),
        rigged(the_ends_of_every_range_give_an_answer),
        rigged(a_trace_overrides_only_what_it_says_and_from_its_time_on),
        rigged(work_under_way_goes_on_at_each_new_rate),
        rigged(a_trace_takes_a_node_away_and_brings_it_back),
        rigged(a_trace_overrides_churn_and_dropout),
        rigged(the_digest_follows_what_a_trace_says_and_not_how),
        rigged(a_wrong_trace_is_refused_with_its_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
