#include "aggregator/registry.h"
#include "tests/support/check.h"

#include <stdio.h>

/* What the last join gave. */
static fm_enrolment *joined;
static bool anew;

static fm_status join(fm_registry *registry, const char *name, uint64_t token, size_t number)
{
    fm_enrolment applicant = {number, .token = token, .rows = 10};
    snprintf(applicant.name, sizeof applicant.name, "%s", name);
    return fm_registry_join(&joined, &anew, registry, applicant, 0, &check_error);
}

static size_t number_given(fm_registry *registry, const char *name, uint64_t token, size_t number)
{
    assert_ok(join(registry, name, token, number));
    return joined->node;
}

static fm_standing standing_at(fm_registry *registry, size_t node, double now)
{
    fm_registry_expire(registry, now);
    return fm_registry_find(registry, node)->standing;
}

TEST(a_newcomer_gets_the_number_that_it_asks_for_or_the_lowest_free_one)
{
    FM_OWNED(fm_registry) registry = {3, .lease = 60};
    assert_int_equal(number_given(&registry, "ann", 1, 2), 2);
    assert_int_equal(number_given(&registry, "bob", 2, 0), 1);
    assert_refused(join(&registry, "cat", 3, 2), "number 2 is the identity of another node, ann");
    assert_refused(join(&registry, "cat", 3, 4), "there is no node 4; this run's are 1 to 3");
    assert_int_equal(number_given(&registry, "cat", 3, 0), 3);
    assert_refused(join(&registry, "dan", 4, 0), "already has its 3 nodes");

    assert_string_equal(fm_registry_find(&registry, 2)->name, "ann");
    assert_null(fm_registry_find(&registry, 0));
    assert_int_equal(fm_registry_census(&registry).present, 3);
}

TEST(a_name_keeps_its_number)
{
    FM_OWNED(fm_registry) registry = {3, .lease = 60};
    assert_int_equal(number_given(&registry, "ann", 1, 2), 2);
    assert_int_equal(number_given(&registry, "ann", 1, 0), 2);
    assert_refused(join(&registry, "ann", 1, 3), "ann is node 2 in this run, and cannot be node 3");
    assert_int_equal(fm_registry_census(&registry).present, 1);
}

TEST(another_state_folder_may_take_a_name_only_once_its_lease_is_over)
{
    FM_OWNED(fm_registry) registry = {3, 60, .begun = true};
    assert_ok(join(&registry, "ann", 1, 2));
    joined->last_round = 4;
    assert_ok(join(&registry, "ann", 1, 0));
    assert_false(anew);
    assert_refused(join(&registry, "ann", 9, 0), "ann is here already, with another state folder");

    fm_registry_expire(&registry, 61);
    assert_int_equal(number_given(&registry, "ann", 9, 0), 2);
    assert_true(anew);
    assert_int_equal(joined->last_round, 4);
    assert_refused(join(&registry, "ann", 1, 0), "here already");
}

TEST(a_lease_runs_from_the_last_word_and_a_word_brings_a_lost_node_back)
{
    FM_OWNED(fm_registry) registry = {1, .lease = 60};
    const fm_roster roster = fm_registry_roster(&registry);
    assert_false(roster.is_present(roster.context, 1, 0));
    assert_ok(join(&registry, "ann", 1, 0));

    fm_registry_hear(&registry, joined, "here", 50);
    assert_int_equal(standing_at(&registry, 1, 110), FM_IDLE);
    assert_int_equal(standing_at(&registry, 1, 111), FM_LOST);
    assert_false(roster.is_present(roster.context, 1, 111));

    fm_registry_hear(&registry, joined, "there", 200);
    assert_int_equal(standing_at(&registry, 1, 260), FM_IDLE);
    assert_true(roster.is_present(roster.context, 1, 260));
    assert_string_equal(joined->address, "there");

    fm_registry_mark(joined, FM_LEFT);
    assert_int_equal(standing_at(&registry, 1, 1000), FM_LEFT);
}

TEST(after_a_restart_each_node_has_one_lease_in_which_to_be_heard)
{
    FM_OWNED(fm_registry) registry = {1, .lease = 60};
    assert_ok(join(&registry, "ann", 1, 0));
    joined->heard = NAN;

    assert_int_equal(standing_at(&registry, 1, 60), FM_IDLE);
    assert_int_equal(fm_registry_census(&registry).ready, 0);
    assert_int_equal(standing_at(&registry, 1, 61), FM_LOST);
}

TEST(a_leavers_number_is_free_again_only_before_the_first_round)
{
    FM_OWNED(fm_registry) registry = {2, .lease = 60};
    assert_ok(join(&registry, "ann", 1, 0));
    fm_registry_mark(joined, FM_LEFT);
    assert_int_equal(number_given(&registry, "bob", 2, 0), 2);
    assert_int_equal(number_given(&registry, "cat", 3, 0), 1);
    assert_refused(join(&registry, "ann", 1, 0), "already has its 2 nodes");

    registry.begun = true;
    fm_registry_mark(fm_registry_find(&registry, 2), FM_LEFT);
    assert_refused(join(&registry, "ann", 1, 0), "already has its 2 nodes");
    assert_int_equal(number_given(&registry, "bob", 2, 0), 2);
}

TEST(an_absent_nodes_number_is_taken_over_on_request_but_not_under_tls)
{
    FM_OWNED(fm_registry) registry = {1, .lease = 60, .begun = true};
    assert_ok(join(&registry, "ann", 1, 0));
    assert_refused(join(&registry, "bob", 2, 1), "another node, ann");
    fm_registry_mark(fm_registry_find(&registry, 1), FM_LOST);

    bool is_new;
    const fm_enrolment certified = {.node = 1, .name = "bob", .token = 2, .certified = true};
    assert_refused(fm_registry_join(&joined, &is_new, &registry, certified, 0, &check_error),
                   "another node, ann");
    assert_int_equal(number_given(&registry, "bob", 2, 1), 1);
}

static fm_status join_shard(fm_registry *registry, const char *name, uint64_t token, size_t party,
                            size_t round)
{
    fm_enrolment applicant = {party, .token = token, .last_round = round, .is_shard = true};
    snprintf(applicant.name, sizeof applicant.name, "%s", name);
    return fm_registry_join(&joined, &anew, registry, applicant, 0, &check_error);
}

TEST(shards_are_numbered_after_the_nodes_and_never_count_as_nodes)
{
    FM_OWNED(fm_registry) registry = {2, .lease = 60, .shards = 3};
    assert_ok(join_shard(&registry, "s2", 1, 4, 0));
    joined->ready = true;
    assert_ok(join_shard(&registry, "s1", 2, 0, 0));
    assert_int_equal(joined->node, 3);
    assert_int_equal(number_given(&registry, "ann", 3, 0), 1);

    assert_refused(join(&registry, "bob", 4, 5), "there is no node 5; this run's are 1 to 2");
    assert_refused(join_shard(&registry, "s", 4, 6, 0),
                   "there is no shard 4; this run's are 1 to 3");
    assert_refused(join_shard(&registry, "s", 4, 4, 0),
                   "number 2 is the identity of another shard");
    assert_refused(join_shard(&registry, "s2", 1, 5, 0),
                   "is shard 2 in this run, and cannot be shard 3");
    assert_refused(join_shard(&registry, "ann", 3, 0, 0),
                   "is node 1 in this run, and cannot be a shard");

    const fm_census census = fm_registry_census(&registry);
    assert_int_equal(census.present, 1);
    assert_int_equal(census.ready, 0);
    assert_int_equal(census.shards_present, 2);

    assert_string_equal(fm_registry_missing_shards(&registry).text, "shards 1, 3");
}

TEST(a_shard_that_has_lost_its_state_in_mid_run_is_refused)
{
    FM_OWNED(fm_registry) registry = {1, .lease = 60, .shards = 1};
    assert_ok(join_shard(&registry, "s", 1, 0, 0));
    fm_registry_mark(joined, FM_LEFT);
    assert_ok(join_shard(&registry, "s", 2, 0, 0));
    registry.begun = true;
    joined->last_round = 7;

    const char *reason = "lacks what shard 1 held in round 7";
    assert_refused(join_shard(&registry, "s", 3, 0, 0), reason);
    assert_refused(join_shard(&registry, "s", 2, 0, 6), reason);
    fm_registry_expire(&registry, 61);
    assert_refused(join_shard(&registry, "other", 3, 2, 0), reason);
    assert_refused(join_shard(&registry, "other", 3, 0, 0), "with its own state folder");
    assert_ok(join_shard(&registry, "s", 2, 0, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_newcomer_gets_the_number_that_it_asks_for_or_the_lowest_free_one),
        cmocka_unit_test(a_name_keeps_its_number),
        cmocka_unit_test(another_state_folder_may_take_a_name_only_once_its_lease_is_over),
        cmocka_unit_test(a_lease_runs_from_the_last_word_and_a_word_brings_a_lost_node_back),
        cmocka_unit_test(after_a_restart_each_node_has_one_lease_in_which_to_be_heard),
        cmocka_unit_test(a_leavers_number_is_free_again_only_before_the_first_round),
        cmocka_unit_test(an_absent_nodes_number_is_taken_over_on_request_but_not_under_tls),
        cmocka_unit_test(shards_are_numbered_after_the_nodes_and_never_count_as_nodes),
        cmocka_unit_test(a_shard_that_has_lost_its_state_in_mid_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
