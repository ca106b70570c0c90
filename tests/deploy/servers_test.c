/* Parameter servers and Hogwild among real processes. */
#include "tests/deploy/likeness.h"

#define NORMED "model={'layers':['flatten',{'kind':'dense','out':6},'batchnorm','relu','dense']} "
#define STEPS "train.steps=2 server_optimizer.momentum=0.5 "
#define DOWNPOUR "asynchrony={'kind':'fedbuff','buffer':1,'staleness':'constant'} lr.base=0.01 "

static size_t member_of(size_t shard)
{
    return NODES + shard;
}

static void start_shard(size_t shard)
{
    start_member(member_of(shard),
                 "shard --connect %s --listen tcp://127.0.0.1:0 --id %zu --state shard-%zu",
                 fleet_url(), shard, shard);
}

/* The aggregator ends a run that a test is done with, once it is resumed for a few rounds more. */
static void kill_hub_and_let_it_finish(const char *settings)
{
    kill_member(HUB);
    const size_t rounds = committed_rounds() + 4;
    start_hub(fm_phrase_of("--resume 1 --set rounds=%zu", rounds).text);

    FM_OWNED(fm_buffer) shorter = {0};
    fm_buffer_print(&shorter, "%s rounds=%zu", settings, rounds);
    write_experiment(fm_buffer_text(&shorter));
    finish_fleet();
    finish_member(member_of(1), 0);
    finish_member(member_of(2), 0);
}

static void start_all_with_two_shards(const char *settings)
{
    fleet_open(OVER_TCP, settings);
    start_hub("");
    start_nodes("");
    start_shard(1);
    start_shard(2);
}

static void crash_and_return(size_t member)
{
    await_event(HUB, "listening: *");
    await_records("SELECT checkpoint_round > %zu FROM runs", committed_rounds() + 2);
    kill_member(member);
    start_again(member);
}

TEST(shards_in_the_aggregator_in_a_node_and_alone_give_the_simulators_bits)
{
    fleet_open(OVER_TCP, NORMED STEPS "rounds=4 eval.every=2 route={'kind':'servers','shards':3,"
                                      "'tables':['dense','barrier','global_step']}");
    start_hub("--shards 1");
    start_node(1, "--shards 1 --shard-listen tcp://127.0.0.1:0");
    start_node(2, "");
    start_node(3, "");
    start_member(member_of(1), "shard --connect %s --listen tcp://127.0.0.1:0 --state alone",
                 fleet_url());
    finish_fleet();
    finish_member(member_of(1), 0);
    assert_int_not_equal(count_events(member_of(1), "merged: round 4*"), 0);
    assert_int_equal(count_events(member_of(1), "answered: *"), 0);

    assert_like_simulation();
    assert_like_local_models("");
    assert_rows("SELECT count(DISTINCT bytes_peer), max(global_step) FROM rounds", "1|24");
}

TEST(killed_shards_workers_and_aggregators_resume_to_the_simulators_bits)
{
    const char *settings = NORMED STEPS ENDLESS "eval.every=3 attendance.quorum=all "
                                                "route={'kind':'servers','shards':2}";
    start_all_with_two_shards(settings);
    crash_and_return(member_of(1));
    crash_and_return(2);
    crash_and_return(member_of(2));
    await_round_of(NODES);
    kill_hub_and_let_it_finish(settings);
    assert_like_simulation();
}

TEST(downpour_finishes_although_a_shard_is_killed)
{
    const char *settings = STEPS ENDLESS DOWNPOUR "eval.every=5 route={'kind':'servers','shards':2,"
                                                  "'tables':['dense','global_step']}";
    start_all_with_two_shards(settings);
    crash_and_return(member_of(2));
    await_records("SELECT max(staleness) > 0 FROM rounds WHERE round > %zu", committed_rounds());
    kill_hub_and_let_it_finish(settings);

    assert_rows("SELECT max(global_step) = 2 * sum(participants) FROM rounds", "1");
    assert_rows("SELECT reason FROM rejections WHERE reason NOT LIKE 'late%'", "");
}

TEST(hogwilds_replicas_agree_in_the_end_although_a_shard_is_killed)
{
    const char *settings = STEPS ENDLESS DOWNPOUR "eval.every=2 route={'kind':'hogwild',"
                                                  "'budget':1000}";
    start_all_with_two_shards(settings);
    await_records("SELECT sum(bytes_shards) > 0 FROM rounds");
    crash_and_return(member_of(1));
    await_records("SELECT max(round) > %zu FROM rounds", committed_rounds() + 2);
    kill_hub_and_let_it_finish(settings);

    assert_rows("SELECT max(distance) > 0, sum(bytes_shards) <= 1000 * count(*) FROM rounds",
                "1|1");
    assert_rows("SELECT distance FROM rounds ORDER BY round DESC LIMIT 1", "0.0");
}

TEST(a_barrier_releases_once_the_workers_that_are_left_have_arrived)
{
    fleet_open(OVER_TCP, ENDLESS STEPS "route={'kind':'servers','shards':2}");
    start_hub("--shards 2");
    start_nodes("");
    await_round_of(NODES);
    stop_member(2);
    await_round_of(NODES - 1);
}

TEST(an_aggregator_with_a_certificate_refuses_shards_that_would_have_to_dial)
{
    fleet_open(OVER_TLS, DOWNPOUR "route=hogwild");
    start_hub("--shards 1");
    await_failure(HUB, 2, "--shards: under the route hogwild shards dial each other*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(shards_in_the_aggregator_in_a_node_and_alone_give_the_simulators_bits),
        deployed(killed_shards_workers_and_aggregators_resume_to_the_simulators_bits),
        deployed(a_barrier_releases_once_the_workers_that_are_left_have_arrived),
        deployed(an_aggregator_with_a_certificate_refuses_shards_that_would_have_to_dial),
        deployed(downpour_finishes_although_a_shard_is_killed),
        deployed(hogwilds_replicas_agree_in_the_end_although_a_shard_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
